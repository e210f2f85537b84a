#pragma once

#include <string>
#include <string_view>

#include "fold/document.h"

namespace ctxfold::fold {

// What a CI service or log collector put in front of the lines: fixed text, a timestamp, or both.
class LogPrefix {
 public:
  explicit LogPrefix(const Document& document);

  // The fixed text, which every line has.
  std::string_view literal() const { return literal_; }
  // How many bytes of this line are prefix.
  size_t length_in(std::string_view line) const;
  // States what was taken off the lines; empty if nothing was.
  std::string note(bool with_timestamps) const;

 private:
  std::string_view literal_;
  std::string_view first_stamp_;
  std::string_view last_stamp_;
};

}  // namespace ctxfold::fold
