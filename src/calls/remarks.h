// What a host says about a result, within the result's text.
#pragma once

#include <string_view>
#include <vector>

#include "text/lines.h"

namespace ctxfold::calls {

struct Remark {
  text::LineRange lines;
  bool says_cut = false;  // the host left some of the output out
};

// Notes of a timeout, an exit status or a cut, in order. A line of the output itself that reads
// like one counts too, since nothing tells the two apart.
std::vector<Remark> find_remarks(const text::Lines& lines);

}  // namespace ctxfold::calls
