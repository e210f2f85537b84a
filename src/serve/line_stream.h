#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::serve {

// Leaves the store to requests and to other processes for most of a long sweep.
inline constexpr std::chrono::milliseconds kRestBetweenTidying{10};

// Lines over standard input and output, with a bound on what one line can make the process hold.
class LineStream {
 public:
  struct Line {
    std::string_view text;  // valid until the next read; empty if too long
    bool too_long = false;
  };

  explicit LineStream(size_t longest);

  // Empty at the end of the input.
  std::optional<Line> read();
  // Whether read() would find something at once.
  bool has_input(std::chrono::milliseconds patience) const;
  // False once the reader has gone.
  static bool write(std::string line);

 private:
  size_t longest_;
  std::array<char, size_t{64} * 1024> chunk_{};
  std::string_view unread_;
  std::string line_;
};

}  // namespace ctxfold::serve
