#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ctxfold/conversation.h"
#include "models/prices.h"

namespace ctxfold::history {

// Learns from the provider's counts how its cache behaves, whatever the catalogue says of it.
class CacheWatch {
 public:
  // Takes in each message, in order.
  void observe(const Message& message);

  // Whether a request finds nothing cached. A time of 0 is unknown.
  bool is_cold(const models::Prices& prices, int64_t last_request_ms, int64_t now_ms) const;
  // The prices, without a cache if the last requests neither read nor wrote one.
  models::Prices believed(models::Prices prices) const;

 private:
  std::string model_;
  int64_t last_request_ms_ = 0;
  size_t last_request_tokens_ = 0;
  size_t uncached_requests_ = 0;  // in a row
  int64_t longest_warm_pause_ms_ = 0;
  std::optional<int64_t> shortest_cold_pause_ms_;
};

}  // namespace ctxfold::history
