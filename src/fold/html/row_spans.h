#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace ctxfold::fold {

// Cells that reach down into later rows of a table. Markdown has none, so they are repeated.
class RowSpans {
 public:
  void start_row() { column_ = 0; }
  bool reach_this_row() const {
    return std::ranges::any_of(spans_, [](const Span& span) { return span.rows_left > 0; });
  }

  // The cells from above that come next in this row, each with the bar that ends it. At the end
  // of a row, that is all that are left.
  std::string take_due(bool ends_row) {
    std::string cells;
    for (size_t empty = 0; column_ < spans_.size(); ++column_) {
      Span& span = spans_[column_];
      if (span.rows_left == 0 && !ends_row) break;
      if (span.rows_left == 0) {
        ++empty;
        continue;
      }
      --span.rows_left;
      cells += std::string(empty, '|') + span.text + '|';
      empty = 0;
    }
    return cells;
  }

  // The row's own next cell.
  void add(const std::string& text, size_t columns, size_t rows) {
    if (rows > 1 && column_ + columns <= kMostColumns) {
      spans_.resize(std::max(spans_.size(), column_ + columns));
      for (size_t i = 0; i < columns; ++i) spans_[column_ + i] = {i == 0 ? text : "", rows - 1};
    }
    column_ += columns;
  }

 private:
  static constexpr size_t kMostColumns = 64;
  struct Span {
    std::string text;
    size_t rows_left = 0;
  };
  std::vector<Span> spans_;
  size_t column_ = 0;
};

}  // namespace ctxfold::fold
