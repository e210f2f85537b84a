#include "fold/json/notation.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// Removes a string, or else one character.
std::string_view take_token(std::string_view& text) {
  const std::string_view token =
      text.substr(0, text[0] == '"' ? text::json_string_length(text) : 1);
  text.remove_prefix(token.size());
  return token;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string_view take_cell(std::string_view& row) {
  const std::string_view start = row;
  for (int depth = 0; !row.empty() && (depth > 0 || row[0] != ',');) {
    const char c = take_token(row)[0];
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
  }
  const std::string_view cell = start.substr(0, start.size() - row.size());
  text::consume(row, ",");
  return cell;
}

void fill_pattern(std::string_view pattern, std::string_view& view, std::string& json) {
  std::optional<std::string_view> row;
  size_t key_start = 0;
  while (!pattern.empty()) {
    const std::string_view token = take_token(pattern);
    if (token[0] == '"') key_start = json.size();
    if (token != "?") {
      json += token;
      continue;
    }
    if (!row) row = take_line(view);
    const std::string_view cell = take_cell(*row);
    json += cell;
    if (!cell.empty()) continue;
    json.resize(key_start);
    if (!text::consume(pattern, ",") && json.ends_with(',')) json.pop_back();
  }
}

}  // namespace

std::optional<std::string> read_notation(std::string_view view) {
  std::string json;
  int depth = 0;
  for (view = text::trim_right(view); !view.empty();) {
    const std::string_view token = take_token(view);
    if (token == "\n") {
      if (depth == 0) json += ',';
      continue;
    }
    json += token;
    if (token == "[" || token == "{") ++depth;
    if (token == "]" || token == "}") --depth;
    std::string_view table = view;
    const auto rows = token == "[" ? text::consume_number(table) : std::nullopt;
    if (!rows || !text::consume(table, kRowsOf)) continue;
    if (*rows > JsonTree::kMostValues) return std::nullopt;
    const std::string_view pattern = take_line(table);
    for (size_t row = 0; row < *rows; ++row) {
      if (row > 0) json += ',';
      fill_pattern(pattern, table, json);
    }
    view = table;
  }
  return json;
}

}  // namespace ctxfold::fold
