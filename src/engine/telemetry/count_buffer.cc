#include "engine/telemetry/count_buffer.h"

#include <algorithm>

#include "platform/clock.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

constexpr size_t kMostWaitingRequests = 10'000;  // while the store cannot be written

}  // namespace

store::CountKey CountBuffer::key(int64_t now) {
  if (const int64_t minute = now / 60'000; minute != day_checked_in_minute_) {
    day_checked_in_minute_ = minute;
    day_ = platform::local_time(now);
  }
  return {day_, host_};
}

void CountBuffer::add(std::string_view tool, std::string_view strategy,
                      const store::Figures& figures, int64_t now) {
  store::CountKey where = key(now);
  where.tool = text::first_bytes(tool, store::kLongestCountName);
  where.strategy = strategy;
  counts_[where] += figures;
  urgent_ = urgent_ || figures.retrievals > 0;
}

void CountBuffer::add(const std::string& conversation, const MeteredRequest& request, bool batch,
                      int64_t now) {
  count_request(counts_, key(now), request, batch);
  urgent_ = urgent_ || batch || request.extra_turn;
  if (requests_.size() >= kMostWaitingRequests) return;
  store::RequestRecord& record = requests_.emplace_back(record_of(request, batch));
  record.at = now;
  record.host = host_;
  record.conversation = conversation;
}

void CountBuffer::forget(const std::string& conversation) {
  std::erase_if(requests_, [&](const store::RequestRecord& request) {
    return request.conversation == conversation;
  });
}

void CountBuffer::write(store::Store& store, int64_t now, std::chrono::milliseconds patience) {
  urgent_ = false;
  next_write_ = std::clamp(next_write_, now - (kBurst - 1) * kIntervalMs, now) + kIntervalMs;
  store.add_counts(counts_, requests_, patience);
  counts_.clear();
  requests_.clear();
}

}  // namespace ctxfold::engine
