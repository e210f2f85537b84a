#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "text/lines.h"

namespace ctxfold::history {

// Some lines of a result that stand for lines which are visible earlier in the request.
struct Pointer {
  text::LineRange lines;
  size_t target = 0;        // a result's index
  bool to_input = false;    // what that call wrote, and not its output
  size_t target_begin = 0;  // the first line there
};

// What is sent for a result.
struct View {
  enum class Kind {
    kOriginal,
    kPointers,
    kFolded,
    kSparse,  // every line is there, but most have lost their number, as they may in the others
  };
  Kind kind = Kind::kOriginal;
  std::string text;
  std::string hash;
  int64_t first_number = 1;  // of the stored original
  std::vector<Pointer> pointers;
  std::vector<text::LineRange> kept;  // what is left of a folded result, in its original's lines
  bool kept_exactly = false;          // those are the host's lines, byte for byte

  // What the store and the figures call the means of saving.
  std::string_view strategy() const {
    return kind == Kind::kPointers ? "pointer" : kind == Kind::kSparse ? "numbers" : "history";
  }
};

// What is known of the original behind a text that is itself a view.
struct Original {
  std::string hash;   // empty if the text is no view
  std::string seams;  // for fold::read_seams()
};

struct Change {
  size_t result = 0;
  View view;
  std::string reason;
};

}  // namespace ctxfold::history
