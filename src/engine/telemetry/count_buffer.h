// Counts on their way to the store. They gather in memory, so that no reply waits for them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "ctxfold/figures.h"
#include "store/counts.h"
#include "store/store.h"

namespace ctxfold::engine {

// Times are Unix milliseconds.
class CountBuffer {
 public:
  explicit CountBuffer(std::string host = "") : host_(std::move(host)) {}

  void add(const std::string& conversation, std::string_view tool, std::string_view strategy,
           const Figures& figures, int64_t now);
  // One that `corrects` takes the place of the conversation's last request.
  void add_request(RequestRecord record, bool corrects, const std::string& model,
                   const Counts& counts);
  void note_model(SeenModel seen);
  void note_title(const std::string& conversation, std::string_view title);
  void forget(const std::string& conversation);

  bool empty() const { return news_.counts.empty(); }
  bool has_requests() const { return !news_.requests.empty(); }

  // If this throws, the counts stay for the next time.
  void write(store::Store& store, std::chrono::milliseconds patience);

 private:
  void add(const std::string& conversation, const std::string& model, CountKey key,
           const Figures& figures, int64_t now);

  std::string host_;
  store::NewCounts news_;
  std::string day_;
  int64_t day_checked_in_minute_ = -1;
};

}  // namespace ctxfold::engine
