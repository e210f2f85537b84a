// The prices at which a recording is replayed: from the flags, its own costs, or the catalogue.
#pragma once

#include <string>

#include "ctxfold/ctxfold.h"
#include "models/request_meter.h"
#include "replay/settings.h"

namespace ctxfold::replay {

struct Pricing {
  Model model;  // as the planner is told of it
  models::Tariff tariff;
  bool is_assumed = false;
};

// The model with the prices that its host must have used, if one price list explains every cost
// that the host recorded. Otherwise the model as it is.
Model with_recorded_prices(const RecordedModel& recorded);

Pricing pricing_of(const Recording& recording, const std::string& model_id,
                   const Settings& settings, const Engine& engine);

// The usage that the provider would have reported under the flags. `held_tokens` are those of the
// request before, if only a pause can have lost them.
Usage usage_under(const Settings& settings, Usage recorded, size_t held_tokens = 0);

}  // namespace ctxfold::replay
