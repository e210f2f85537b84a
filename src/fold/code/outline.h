#pragma once

#include <string_view>
#include <vector>

namespace ctxfold::fold {

// A function, method, class or type. Lines count from 0.
struct Declaration {
  size_t line;  // the line that names it
  size_t last_line;
  bool operator==(const Declaration&) const = default;
};

// The declarations of a file or of some of its lines, in order and at most one a line. The path's
// extension gives the language; an unknown one has no outline. It goes by keywords and indentation,
// so a fragment or a syntax error does no harm. What a function declares inside itself is left
// out, and so is all past the first 256 KiB.
std::vector<Declaration> outline(std::string_view path, std::string_view source);

}  // namespace ctxfold::fold
