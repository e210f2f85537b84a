// What the elements of a page become in Markdown.
#pragma once

#include <string>

#include "fold/html/dom.h"

namespace ctxfold::fold {

// Whether an element that has no markup of its own stands on lines of its own.
bool is_block(const HtmlNode& element);

// Older pages use tables to place their parts.
bool is_layout_row(const HtmlNode& row, bool has_cells_from_above);

// "[x]" or "[ ]" for a check box, and "![label]" for a labelled image or icon. Empty for all else.
// In a table or a list, an icon without a label may be a yes or a no, so with `is_entry` it is
// named after its class or file.
std::string sign_of(const HtmlNode& element, bool is_entry);

// Navigation, banners, footers, controls and hidden parts.
bool is_furniture(const HtmlNode& element);

// The element that the page marks as its content, if that holds much of its text; else `root`.
const HtmlNode* find_main_content(const HtmlNode& root);

// A <math> element on one line: the TeX that it carries, or else its parts with their operators
// written out, as in "1/2" and "x^(n+1)".
std::string formula_of(const HtmlNode& math);

// Whether an element only draws the formula before it again, for browsers without MathML.
bool redraws_formula(const HtmlNode& element);

}  // namespace ctxfold::fold
