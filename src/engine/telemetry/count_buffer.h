// Counts on their way to the store. They gather in memory, so that no reply waits for them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/telemetry/request_meter.h"
#include "store/counts.h"
#include "store/store.h"

namespace ctxfold::engine {

// Times are Unix milliseconds.
class CountBuffer {
 public:
  static constexpr int64_t kIntervalMs = 3000;
  static constexpr int64_t kBurst = 3;

  explicit CountBuffer(std::string host = "") : host_(std::move(host)) {}

  void add(std::string_view tool, std::string_view strategy, const store::Figures& figures,
           int64_t now);
  void add(const std::string& conversation, const MeteredRequest& request, bool batch, int64_t now);
  void forget(const std::string& conversation);

  bool empty() const { return counts_.empty(); }
  bool has_requests() const { return !requests_.empty(); }

  // A process can be killed without warning, and loses what it has not written. So a write is due
  // once an interval on average but in bursts, as a step's folds and request come; and at once
  // after a batch or a retrieval, so that a kill never hides one of ctxfold's large costs.
  bool is_due(int64_t now) const { return !empty() && (urgent_ || now >= next_write_); }
  // If this throws, the counts stay for the next time.
  void write(store::Store& store, int64_t now, std::chrono::milliseconds patience = {});

 private:
  store::CountKey key(int64_t now);

  std::string host_;
  store::Counts counts_;
  std::vector<store::RequestRecord> requests_;
  std::string day_;
  int64_t day_checked_in_minute_ = -1;
  bool urgent_ = false;
  int64_t next_write_ = 0;
};

}  // namespace ctxfold::engine
