#include "engine/telemetry/count_buffer.h"

#include <algorithm>

#include "platform/clock.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

constexpr size_t kMostWaitingRows = 10'000;  // while the store cannot be written
constexpr size_t kLongestTitle = 200;

}  // namespace

void CountBuffer::add(const std::string& conversation, const std::string& model, CountKey key,
                      const Figures& figures, int64_t now) {
  if (const int64_t minute = now / 60'000; minute != day_checked_in_minute_) {
    day_checked_in_minute_ = minute;
    day_ = platform::local_time(now);
  }
  key.day = day_;
  key.host = host_;
  news_.counts[key] += figures;
  if (conversation.empty() || news_.conversations.size() >= kMostWaitingRows) return;
  news_.conversations[{conversation, day_, host_,
                       std::string(text::first_bytes(model, kLongestCountName))}] += figures;
}

void CountBuffer::add(const std::string& conversation, std::string_view tool,
                      std::string_view strategy, const Figures& figures, int64_t now) {
  add(conversation, "",
      {.tool = std::string(text::first_bytes(tool, kLongestCountName)),
       .strategy = std::string(strategy)},
      figures, now);
}

void CountBuffer::add_request(RequestRecord record, bool corrects, const std::string& model,
                              const Counts& counts) {
  for (const auto& [key, figures] : counts)
    add(record.conversation, model, key, figures, record.at);
  record.host = host_;
  if (news_.requests.size() < kMostWaitingRows)
    news_.requests.push_back({std::move(record), corrects});
}

void CountBuffer::note_model(SeenModel seen) {
  seen.host = host_;
  seen.model.resize(text::first_bytes(seen.model, kLongestCountName).size());
  if (news_.models.size() < kMostWaitingRows) news_.models[seen.model] = seen;
}

void CountBuffer::note_title(const std::string& conversation, std::string_view title) {
  title = text::trim(title);
  if (!title.empty() && news_.titles.size() < kMostWaitingRows)
    news_.titles[conversation] = text::abbreviate(title.substr(0, title.find('\n')), kLongestTitle);
}

void CountBuffer::forget(const std::string& conversation) {
  std::erase_if(news_.requests, [&](const store::NewCounts::Request& request) {
    return request.record.conversation == conversation;
  });
  std::erase_if(news_.conversations,
                [&](const auto& row) { return row.first.conversation == conversation; });
  news_.titles.erase(conversation);
}

void CountBuffer::write(store::Store& store, std::chrono::milliseconds patience) {
  store.add_counts(news_, patience);
  news_ = {};
}

}  // namespace ctxfold::engine
