#include "models/prices.h"

#include <algorithm>

namespace ctxfold::models {

Prices prices_of(const Model& model, bool saw_cache_hits) {
  Prices prices;
  // DeepSeek's cache is automatic and lasts for hours, and dsh reports no prices.
  if (model.provider.starts_with("deepseek"))
    prices = {.write = 1, .lookback_blocks = SIZE_MAX, .cache_lifetime = std::chrono::hours(6)};
  if (model.input_price <= 0) return prices;
  if (model.output_price > 0) prices.output = model.output_price / model.input_price;
  if (model.cache_read_price > 0) {
    prices.read = model.cache_read_price / model.input_price;
  } else if (!saw_cache_hits) {
    prices.read = 1;
  }
  if (model.cache_write_price > model.input_price) {
    prices.write = model.cache_write_price / model.input_price;
    return prices;
  }
  // Automatic caches promise some minutes, and often last up to an hour.
  prices.write = 1;
  prices.lookback_blocks = SIZE_MAX;
  prices.cache_lifetime =
      std::max<std::chrono::milliseconds>(prices.cache_lifetime, std::chrono::hours(1));
  return prices;
}

}  // namespace ctxfold::models
