// What the elements of a page become in Markdown.
#pragma once

#include "fold/html/dom.h"

namespace ctxfold::fold {

enum class ElementRole {
  kBlock,
  kHeading,
  kList,
  kItem,
  kRows,  // a table, or a group of its rows
  kRow,
  kCell,
  kPre,
  kCode,
  kLink,
  kFormula,
  kBreak,
  kTitle,
  kQuote,
  kStruck,
  kRaised,
  kLowered,
  kControl
};

// Null for an element that only passes its content on.
const ElementRole* role_of(const HtmlNode& element);

// Older pages use tables to place their parts.
bool is_layout_row(const HtmlNode& row, bool has_cells_from_above);

}  // namespace ctxfold::fold
