#pragma once

#include <string>
#include <vector>

#include "fold/code/syntax.h"
#include "fold/document.h"

namespace ctxfold::fold {

// The part of a function that can be left out without breaking its syntax.
struct Body {
  text::LineRange function;
  text::LineRange lines;
  std::string comment;  // what goes before the gap's mark, so that the line is valid code
};

// The bodies of the outermost functions, in order. Signatures, braces and the summary of a Python
// docstring are not part of them.
std::vector<Body> find_bodies(const Document& document, const SyntaxTree& tree, Language language);

}  // namespace ctxfold::fold
