#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fold/marker.h"
#include "models/meter.h"

namespace ctxfold::history {

struct Settings {
  bool pointers = true;
  bool sparse_numbers = true;
  bool batches = true;
  bool fold_reads = true;
  bool fold_dead_at_once = false;
  bool fold_new_stale_reads = false;  // made stale within their own step
  std::vector<std::string> file_tools;
  size_t preserve_recent_messages = 0;
  size_t preserve_oldest_messages = 0;
  size_t min_messages = 0;
  size_t min_context_tokens = 0;
  fold::MarkerStyle marker_style = fold::MarkerStyle::kFull;
};

// What is known about the request being planned.
struct NextRequest {
  models::Prices prices;
  size_t context_limit = 0;
  size_t frozen_messages = 0;
  size_t first_unsent = SIZE_MAX;       // the results before this one have been in a request
  size_t recorded_messages = SIZE_MAX;  // of the last request, if the caller knows what went out
  // The host may yet cut the results from this one on, so no pointer leads to them.
  size_t first_in_doubt = SIZE_MAX;
  // If false, a result that was sent changes only if it is `chosen`, if it points at one that is or
  // that the host has changed, or if lost views have made the request outgrow the window.
  bool may_edit_sent = false;
  bool lossless = false;  // nothing is hidden, but for what is `chosen`
  // The host itself has changed this message, so what follows it is no longer cached.
  std::optional<size_t> changed_message;
  // Results that the user or the agent has asked to fold.
  std::vector<size_t> chosen;
  // The stored original of a result that was folded on arrival.
  std::function<std::optional<std::string>(const std::string& hash)> original_of;

  bool was_sent(size_t result) const { return result < first_unsent; }
};

}  // namespace ctxfold::history
