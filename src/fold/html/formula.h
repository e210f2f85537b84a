#pragma once

#include <string>

#include "fold/html/dom.h"

namespace ctxfold::fold {

// A <math> element on one line: the TeX that it carries, or else its parts with their operators
// written out, as in "1/2" and "x^(n+1)".
std::string formula_of(const HtmlNode& math);

// Whether an element only draws the formula before it again, for browsers without MathML.
bool redraws_formula(const HtmlNode& element);

}  // namespace ctxfold::fold
