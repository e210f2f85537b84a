#include "report/table.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::report {
namespace {

size_t consume_width(std::string_view& text) {
  const auto character = static_cast<utf8proc_int32_t>(text::consume_character(text));
  return static_cast<size_t>(utf8proc_charwidth(character));
}

}  // namespace

std::string number_text(const char* format, double number) {
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), format, number);
  return text.data();
}

std::string grouped(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t sign = number < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string percent_text(std::optional<double> percent) {
  return percent ? number_text("%.1f%%", *percent) : "-";
}

std::string size_text(size_t bytes) {
  const auto real = static_cast<double>(bytes);
  if (bytes < 1000) return text::concat(bytes, " B");
  return bytes < 1'000'000 ? number_text("%.1f kB", real / 1e3)
                           : number_text("%.1f MB", real / 1e6);
}

std::string printable(std::string_view text) {
  constexpr char32_t kDelete = 0x7F;
  constexpr char32_t kAfterControls = 0xA0;
  constexpr char32_t kInvalid = 0xFFFD;
  std::string shown;
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t character = text::consume_character(text);
    if (character == '\t') {
      shown += "    ";
    } else if (character < ' ') {
      text::append(shown, "\xE2\x90", static_cast<char>(0x80 + character));  // from U+2400
    } else if (character == kInvalid || (character >= kDelete && character < kAfterControls)) {
      shown += "\uFFFD";
    } else {
      shown += before.substr(0, before.size() - text.size());
    }
  }
  return shown;
}

size_t width_of(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += consume_width(text);
  return width;
}

std::string_view take_columns(std::string_view& text, size_t columns) {
  const std::string_view whole = text;
  for (size_t width = 0; !text.empty();) {
    std::string_view rest = text;
    width += consume_width(rest);
    if (width > columns && text.size() < whole.size()) break;
    text = rest;
  }
  return whole.substr(0, whole.size() - text.size());
}

Table::Table(std::string alignment, std::vector<std::string> headings)
    : alignment_(std::move(alignment)) {
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(alignment_.size());
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  if (rows_.size() == 1) return "";
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string table;
  for (const auto& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      text::append(line, alignment_[i] == 'l' ? row[i] + padding : padding + row[i], "  ");
    }
    text::append(table, text::trim_right(line), '\n');
  }
  return table;
}

}  // namespace ctxfold::report
