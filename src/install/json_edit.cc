#include "install/json_edit.h"

#include <optional>

#include "text/json_tree.h"
#include "text/strings.h"

namespace ctxfold::install {
namespace {

using formats::JsonSpan;

constexpr std::string_view kBlanks = " \t";

std::optional<size_t> comma_after(std::string_view json, const JsonSpan& item) {
  const size_t next = text::skip_json_filler(json, item.end);
  return json[next] == ',' ? std::optional(next) : std::nullopt;
}

std::string_view indent_at(std::string_view json, size_t offset) {
  const std::string_view line = json.substr(json.rfind('\n', offset) + 1);
  return line.substr(0, line.find_first_not_of(kBlanks));
}

bool is_line_end(char c) { return c == '\r' || c == '\n'; }

}  // namespace

std::string append_item(std::string_view json, const JsonSpan& container, std::string_view item) {
  const std::string_view newline = text::contains(json, "\r\n") ? "\r\n" : "\n";
  const JsonSpan* last = container.children.empty() ? nullptr : &container.children.back();
  const bool trailing_comma = last != nullptr && comma_after(json, *last);
  const size_t closing = container.end - 1;
  // After any comments, so that each stays with the item that it speaks of.
  size_t place = text::trim_right(json.substr(0, closing)).size();
  std::string lead = last == nullptr ? "" : " ";
  if (const size_t line_end = json.find_first_of("\r\n", place); line_end < closing) {
    place = line_end;
    lead = last != nullptr ? text::concat(newline, indent_at(json, last->key_begin))
                           : text::concat(newline, indent_at(json, closing), "  ");
  }
  std::string edited(json);
  edited.insert(place, text::concat(lead, item, trailing_comma ? "," : ""));
  if (last != nullptr && !trailing_comma) edited.insert(last->end, ",");
  return edited;
}

std::string remove_item(std::string_view json, const JsonSpan& container, size_t index) {
  const JsonSpan& item = container.children[index];
  std::string edited(json);
  const std::optional<size_t> comma = comma_after(json, item);
  if (comma) edited.erase(*comma, 1);

  size_t begin = item.key_begin;
  size_t end = item.end;
  const size_t before = edited.find_last_not_of(kBlanks, begin - 1);
  const size_t after = edited.find_first_not_of(kBlanks, end);
  if (edited[before] == '\n' && is_line_end(edited[after])) {
    begin = edited[before - 1] == '\r' ? before - 1 : before;
    end = after;
  } else if (edited[before] == '\n' || (index == 0 && comma)) {
    end = after;
  } else {
    begin = before + 1;
  }
  edited.erase(begin, end - begin);
  if (!comma && index > 0) edited.erase(*comma_after(json, container.children[index - 1]), 1);
  return edited;
}

}  // namespace ctxfold::install
