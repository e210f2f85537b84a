#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ctxfold::text {

// Lines [begin, end), counted from 0. What a model reads counts from 1 and includes its end.
struct LineRange {
  size_t begin = 0;
  size_t end = 0;
  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool operator==(const LineRange&) const = default;
};

// An index of the lines of a text under 4 GiB, which must outlive it. A final newline ends the last
// line and does not start another.
class Lines {
 public:
  Lines() = default;
  explicit Lines(std::string_view text);

  size_t size() const { return starts_.size() - 1; }
  std::string_view text() const { return text_; }

  // One line without its "\n"; a carriage return stays.
  std::string_view operator[](size_t line) const {
    return {text_.data() + starts_[line], starts_[line + 1] - starts_[line] - 1};
  }
  // The exact bytes of some lines, line ends included.
  std::string_view slice(LineRange range) const;
  // The line that holds a byte.
  size_t line_at(size_t offset) const;

 private:
  std::string_view text_;
  std::vector<uint32_t> starts_{0};  // the last entry is where another line would start
};

size_t count_lines(std::string_view text);

}  // namespace ctxfold::text
