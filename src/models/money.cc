#include "models/money.h"

#include <array>
#include <cmath>
#include <cstdio>

namespace ctxfold::models {

std::string dollars_text(int64_t cost) {
  const double dollars = std::abs(static_cast<double>(cost)) / 1e9;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%s$%.*f", cost < 0 ? "-" : "",
                cost != 0 && dollars < 0.1 ? 4 : 2, dollars);
  return text.data();
}

}  // namespace ctxfold::models
