#pragma once

#include <vector>

#include "replay/context.h"

namespace ctxfold::replay {

struct Retrievals {
  Entry step;                  // without parts if nothing has to be retrieved
  std::vector<Place> sources;  // the result that each of its calls unfolds
};

// The step in which the agent would have fetched what `step` needs and the request lacks.
Retrievals retrievals_for(const Message& step, Context& context);

}  // namespace ctxfold::replay
