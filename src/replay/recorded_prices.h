#pragma once

#include "ctxfold/conversation.h"
#include "replay/recording.h"

namespace ctxfold::replay {

// The model with the prices that its host must have used, if one price list explains every cost
// that the host recorded. Otherwise the model as it is.
Model with_recorded_prices(const RecordedModel& recorded);

}  // namespace ctxfold::replay
