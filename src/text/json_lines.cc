#include "text/json_lines.h"

#include <algorithm>
#include <vector>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::text {
namespace {

constexpr size_t kWidestInlineValue = 400;

// Calls visit(offset) for each bracket and comma outside strings.
template <typename Visit>
void for_each_json_mark(std::string_view json, Visit visit) {
  bool quoted = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (quoted) {
      if (c == '\\') ++i;
      quoted = c != '"';
    } else if (c == '"') {
      quoted = true;
    } else if (c == ',' || c == '[' || c == ']' || c == '{' || c == '}') {
      visit(i);
    }
  }
}

// Marks the opening brackets of values too wide for a line. Empty unless the brackets make up
// exactly one value.
std::vector<bool> find_wide_values(std::string_view json) {
  std::vector<bool> wide(json.size());
  std::vector<uint32_t> open;
  bool balanced = true;
  for_each_json_mark(json, [&](size_t at) {
    const char c = json[at];
    if (at > 0 && open.empty()) {
      balanced = false;
    } else if (c == '[' || c == '{') {
      open.push_back(static_cast<uint32_t>(at));
    } else if (c != ',') {
      balanced = balanced && json[open.back()] == (c == ']' ? '[' : '{');
      wide[open.back()] = at - open.back() >= kWidestInlineValue;
      open.pop_back();
    }
  });
  if (!balanced || !open.empty()) wide.clear();
  return wide;
}

}  // namespace

std::optional<std::string> json_line_view(std::string_view text) {
  const std::string_view json = trim(without_bom(text));
  if (json.size() <= kWidestInlineValue || (json[0] != '[' && json[0] != '{')) return std::nullopt;
  if ((json.back() != ']' && json.back() != '}') || contains(json, "\n")) return std::nullopt;
  const std::vector<bool> wide = find_wide_values(json);
  if (wide.empty()) return std::nullopt;

  std::string view;
  view.reserve(json.size() + json.size() / 16);
  size_t copied = 0;
  const auto break_before = [&](size_t at) {
    append(view, json.substr(copied, at - copied), '\n');
    copied = at;
  };
  std::vector<bool> inside_wide;
  for_each_json_mark(json, [&](size_t at) {
    const char c = json[at];
    if (c == '[' || c == '{') inside_wide.push_back(wide[at]);
    const bool closes = c == ']' || c == '}';
    if (inside_wide.back()) break_before(closes ? at : at + 1);
    if (closes) inside_wide.pop_back();
  });
  break_before(json.size());
  return view;
}

}  // namespace ctxfold::text
