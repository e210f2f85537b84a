// What the user asks of a replay.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "hosts/recording.h"
#include "report/report.h"

namespace ctxfold::replay {

using hosts::HostEdit, hosts::Origin, hosts::Place, hosts::Reach, hosts::RecordedCost;
using hosts::RecordedModel, hosts::Recording, hosts::SideRequest, hosts::Turn;

struct Settings {
  // Over those of the config files. Whatever they say, the store is in memory and no trace is
  // written.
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

}  // namespace ctxfold::replay
