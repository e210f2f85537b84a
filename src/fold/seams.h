// Where a re-encoded view can be cut, so that a part of it can later give way to a pointer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fold/draft.h"

namespace ctxfold::fold {

// The lines between two seams read the same without the rest, given the note above the first seam.
struct Seam {
  size_t view_line = 0;
  size_t original_line = 0;
};

// The seams of the rendered draft, in a form to store. Empty unless its pieces are independent.
std::string write_seams(const Draft& draft);
std::vector<Seam> read_seams(std::string_view written);
bool opens_with_note(std::string_view written);

}  // namespace ctxfold::fold
