#include "engine/telemetry/telemetry.h"

#include "hosts/host.h"
#include "platform/clock.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

constexpr size_t kMostWaitingRows = 10'000;  // while the store cannot be written
constexpr size_t kLongestTitle = 200;

std::string count_name(std::string_view name) {
  return std::string(text::first_bytes(name, kLongestCountName));
}

std::string as_title(std::string_view words) {
  words = text::trim(words);
  return text::abbreviate(words.substr(0, words.find('\n')), kLongestTitle);
}

std::string first_prompt(const History& history) {
  for (const Message& message : history.messages) {
    if (message.role != Message::Role::kUser) break;
    for (const Part& part : message.parts) {
      if (part.type == Part::Type::kText && !part.injected) return as_title(part.text);
    }
  }
  return "";
}

SeenModel::Reach reach_of(const PlannedRequest& request) {
  if (request.history.arrival_only) return SeenModel::Reach::kHostKeepsResults;
  if (request.batches_allowed) return SeenModel::Reach::kHistory;
  return request.terms.binds_reasoning() ? SeenModel::Reach::kBoundReasoning
                                         : SeenModel::Reach::kBatchesOff;
}

}  // namespace

void Telemetry::count(const std::string& conversation, std::string_view model, const Counts& counts,
                      int64_t at_ms) {
  const Figures sums = total(counts);
  note(conversation, [&](Activity& activity) { activity.figures += sums; });
  if (const int64_t minute = at_ms / 60'000; minute != day_checked_in_minute_) {
    day_checked_in_minute_ = minute;
    day_ = platform::local_time(at_ms);
  }
  for (const auto& [key, figures] : counts)
    unwritten_.counts[{day_, host_, key.tool, key.strategy}] += figures;
  if (!conversation.empty() && unwritten_.conversations.size() < kMostWaitingRows)
    unwritten_.conversations[{conversation, day_, host_, count_name(model)}] += sums;
}

void Telemetry::add(const std::string& conversation, const Figures& figures, std::string_view tool,
                    std::string_view strategy) {
  const std::scoped_lock lock(mutex_);
  count(conversation, "",
        {{{.tool = count_name(tool), .strategy = std::string(strategy)}, figures}},
        platform::system_time());
}

void Telemetry::expect_record(const std::string& conversation, const std::string& hash) {
  const std::scoped_lock lock(mutex_);
  accounts_.use(conversation).bill.expect_record(hash);
}

void Telemetry::renewed(const std::string& conversation, const Usage& usage) {
  const std::scoped_lock lock(mutex_);
  settle();
  count(conversation, "", {{{}, accounts_.use(conversation).bill.renewed(usage)}},
        platform::system_time());
}

void Telemetry::forget(const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  settle();
  accounts_.erase(conversation);
  std::erase_if(unwritten_.requests, [&](const store::NewCounts::Request& request) {
    return request.record.conversation == conversation;
  });
  std::erase_if(unwritten_.conversations,
                [&](const auto& row) { return row.first.conversation == conversation; });
  unwritten_.titles.erase(conversation);
}

bool Telemetry::can_follow(const History& history) {
  const std::scoped_lock lock(mutex_);
  settle();
  return history.kept <= accounts_.use(history.conversation).bill.known_messages();
}

std::string Telemetry::requested(PlannedRequest request) {
  const std::scoped_lock lock(mutex_);
  settle();
  const History& history = unsettled_.emplace(std::move(request)).history;
  // The only host that keeps its results shows the notice in a status line.
  return accounts_.use(history.conversation).bill.notice(unsettled_->plan, history.arrival_only);
}

// Counts alone never create a store, and a run that has only passed outputs on leaves it shut.
void Telemetry::write(std::chrono::milliseconds patience) {
  const std::scoped_lock lock(mutex_);
  settle();
  if (unwritten_.counts.empty() ||
      !(unwritten_.requests.empty() ? store_.is_open() : store_.exists()))
    return;
  store_.write(&Store::add_counts, unwritten_, patience);
  unwritten_ = {};
}

void Telemetry::settle() {
  const std::scoped_lock lock(mutex_);
  std::optional<PlannedRequest> request = std::exchange(unsettled_, std::nullopt);
  if (!request) return;
  const std::string conversation = request->history.conversation;
  const int64_t now = platform::system_time();
  const bool has_room = unwritten_.requests.size() < kMostWaitingRows;
  Account& account = accounts_.use(conversation);
  ConversationBill& bill = account.bill;
  if (!bill.has_begun()) {
    const Figures stored = counted_so_far(conversation);
    bill.begin(stored);
    // A program that is no agent host may not want its users' words kept.
    if (stored.requests == 0 && !hosts::find_host(host_).title.empty())
      account.first_words = first_prompt(request->history);
  }
  const std::string title =
      as_title(request->history.title.empty() ? account.first_words : request->history.title);
  if (has_room && !title.empty()) unwritten_.titles[conversation] = title;
  const std::string model = count_name(request->history.model.id);
  if (has_room)
    unwritten_.models[model] = {host_, model, reach_of(*request),
                                request->terms.dollars_a_million > 0, now};

  for (CountedRequest& counted : bill.follow(std::move(*request), now, store_)) {
    count(conversation, counted.model, counted.counts, counted.record.at);
    counted.record.host = host_;
    counted.record.conversation = conversation;
    if (has_room) unwritten_.requests.push_back({std::move(counted.record), counted.corrects});
  }
}

Activity Telemetry::activity(const std::optional<std::string>& conversation) {
  const std::scoped_lock lock(mutex_);
  settle();
  if (!conversation) return total_;
  const Account* found = accounts_.find(*conversation);
  return found == nullptr ? Activity() : found->activity;
}

std::pair<Figures, std::vector<models::Source>> Telemetry::standing(
    const std::string& conversation) {
  const std::scoped_lock lock(mutex_);
  settle();
  return {counted_so_far(conversation), accounts_.use(conversation).bill.sources()};
}

Figures Telemetry::counted_so_far(const std::string& conversation) {
  Figures sums;
  ignoring_failure([&] {
    if (store_.exists()) sums = store_.read(&Store::read_conversation, conversation);
  });
  for (const auto& [key, figures] : unwritten_.conversations) {
    if (key.conversation == conversation) sums += figures;
  }
  return sums;
}

}  // namespace ctxfold::engine
