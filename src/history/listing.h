#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "calls/call.h"
#include "fold/document.h"

namespace ctxfold::history {

// A tool result or written text, line by line, with what a tool put before each line told apart
// from the content. Where the tool is not known to number its lines, that is only a guess.
class Listing {
 public:
  // `text` must outlive the listing. Instructions that a host appended are not part of it.
  explicit Listing(std::string_view text,
                   calls::LineNumbers numbers = calls::LineNumbers::kUnknown);

  const fold::Document& document() const { return document_; }
  size_t size() const { return document_.size(); }

  std::string_view content(size_t line) const {
    return prefixes_.empty() ? document_[line] : document_[line].substr(prefixes_[line].length);
  }
  // What two lines must share to be called the same: their bytes with their line end, less only a
  // number that the tool is known to add.
  std::string_view exact(size_t line) const {
    return document_.lines()
        .slice({line, line + 1})
        .substr(has_known_numbers_ ? prefixes_[line].length : 0);
  }
  size_t known_number(size_t line) const { return has_known_numbers_ ? file_line(line) : 0; }
  // The line's number in its file; 0 if it shows none.
  size_t file_line(size_t line) const { return prefixes_.empty() ? 0 : prefixes_[line].number; }
  // What a diff is read for: its headers, its changed lines and the three lines around those.
  bool shows_change(size_t line) const { return is_diff_ && prefixes_[line].shows_change; }
  bool is_diff() const { return is_diff_; }

  // The lines between a tool's header and its footer.
  text::LineRange body() const { return body_; }
  // Whether the body is one run of numbered lines.
  bool is_one_run() const { return is_one_run_; }
  // In such a run, gaps and retrieval use the file's own numbers, and this is what that makes of
  // the first line. Otherwise it is 1.
  int64_t first_number() const { return first_number_; }

 private:
  struct Prefix {
    uint32_t number = 0;
    uint8_t length = 0;
    bool shows_change = false;
  };

  bool read_numbers(calls::LineNumbers numbers);
  void read_diff();
  void find_body();

  fold::Document document_;
  std::vector<Prefix> prefixes_;
  text::LineRange body_;
  bool has_known_numbers_ = false;
  bool is_diff_ = false;
  bool is_one_run_ = false;
  int64_t first_number_ = 1;
};

}  // namespace ctxfold::history
