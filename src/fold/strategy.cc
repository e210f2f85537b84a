#include "fold/strategy.h"

#include <array>

#include "fold/log/log.h"
#include "fold/search/search.h"

namespace ctxfold::fold {

std::span<const Strategy> strategies() {
  static constexpr std::array kStrategies{
      Strategy{"search", recognise_search},
      Strategy{"log", recognise_log},
  };
  return kStrategies;
}

}  // namespace ctxfold::fold
