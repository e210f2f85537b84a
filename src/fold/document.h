#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/lines.h"

namespace ctxfold::fold {

// The lines in which the host speaks: of a cut, a timeout or an exit status. No view hides them.
struct HostRemarks {
  std::vector<size_t> lines;
  bool tell_of_a_cut = false;
};

// An output as strategies read it: without a BOM, colours, progress redraws or CRs at line ends,
// and with one-line JSON in its line view. Its line numbers are the ones that retrieval uses.
// The lines of a patch keep the CRs that are their files' own, since those may be what changed.
class Document {
 public:
  // `original` must outlive the document and its sections.
  explicit Document(std::string_view original);

  // `text` byte for byte, for a file that must stay exact. Its first line has `first_number`.
  static Document verbatim(std::string_view text, int64_t first_number) {
    return {text, first_number};
  }

  // Some lines as a document of their own, which still knows their numbers in the whole.
  Document section(text::LineRange range) const;

  std::string_view text() const { return lines_.text(); }
  const text::Lines& lines() const { return lines_; }
  size_t size() const { return lines_.size(); }
  std::string_view operator[](size_t line) const { return lines_[line]; }

  // Whether the original had colours or CRs within its lines.
  bool was_drawn() const { return was_drawn_; }
  // Found at the first call, so threads may not share a document.
  const HostRemarks& host_remarks() const;

  // The number that a model passes to retrieval for this line.
  size_t number(size_t line) const {
    return static_cast<size_t>(std::max<int64_t>(first_number_ + static_cast<int64_t>(line), 1));
  }

 private:
  Document(std::string_view text, int64_t first_number)
      : lines_(text), first_number_(first_number) {}

  std::shared_ptr<const std::string> resolved_;
  text::Lines lines_;
  int64_t first_number_ = 1;
  bool was_drawn_ = false;
  mutable std::optional<HostRemarks> remarks_;
};

}  // namespace ctxfold::fold
