// What the user asks of a replay, and the prices that follow from that and from the recording.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "ctxfold/ctxfold.h"
#include "hosts/recording.h"
#include "models/request_meter.h"
#include "report/report.h"

namespace ctxfold::replay {

using hosts::HostEdit, hosts::Origin, hosts::Place, hosts::Reach, hosts::RecordedCost;
using hosts::RecordedModel, hosts::Recording, hosts::SideRequest, hosts::Turn;

struct Settings {
  // Over those of the config files. Whatever they say, the store is in memory, with no trace.
  std::string options = "{}";
  bool use_environment = true;
  // In place of each model's own. The last three are multiples of the first.
  std::optional<double> dollars_per_million, read_price, write_price, output_price;
  std::optional<size_t> context_limit;
  std::optional<size_t> prefix_tokens;  // sets the recorded usage aside
  // By id, what the user's store has counted of the conversations that ran with ctxfold.
  std::map<std::string, report::Conversation> counted;
  bool ignore_pauses = false;
  bool arrival_only = false;  // never plan the history
};

// A trial engine serves one conversation, under this name.
inline constexpr const char* kConversation = "replay";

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
