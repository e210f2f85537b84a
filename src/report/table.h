// Text for a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::report {

// `format` is one of printf's, for a number that takes few digits in it.
std::string number_text(const char* format, double number);
// "1,234,567"
std::string grouped(int64_t number);
// "12.3%", or a dash.
std::string percent_text(std::optional<double> percent);
// "12 kB"
std::string size_text(size_t bytes);

// Valid UTF-8 that cannot steer a terminal: tabs become spaces, and controls their pictures.
std::string printable(std::string_view text);
// Of printable text, in a terminal's columns.
size_t width_of(std::string_view text);
// Removes and returns the start of printable text that fits in `columns`, at least one character.
std::string_view take_columns(std::string_view& text, size_t columns);

class Table {
 public:
  // `alignment` has an l or r for each column.
  Table(std::string alignment, std::vector<std::string> headings);
  void add(std::vector<std::string> cells);
  // Empty if no row was added.
  std::string text() const;
  const std::string& alignment() const { return alignment_; }
  const std::vector<std::vector<std::string>>& rows() const { return rows_; }  // headings first

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace ctxfold::report
