#pragma once

#include <cstdint>
#include <string>

namespace ctxfold::models {

// "$12.34" or "-$0.0042", for billionths of a dollar. Small amounts get four decimals.
std::string dollars_text(int64_t cost);

}  // namespace ctxfold::models
