#include "engine/telemetry/request_meter.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "config/policy.h"
#include "text/digest.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

enum FixedSource : size_t { kPrompt, kOwn, kUser, kAgent };

constexpr size_t kMostSources = 256;
constexpr size_t kClearedTokens = 7;  // a host's placeholder for a result
constexpr double kOwnCallOutputTokens = 60;

models::Block block_of(std::string_view text, size_t source) {
  return {text::quick_hash(text), text::estimate_tokens(text), source};
}

bool is_own_call(const Part& part) {
  return part.type == Part::Type::kTool && config::is_own_tool(part.tool);
}

}  // namespace

RequestMeter::RequestMeter()
    : source_names_{"(system prompt)", std::string(kOwnSource), "(user's text)",
                    "(agent's text and calls)"} {}

size_t RequestMeter::source_number(std::string_view tool) {
  std::string name(text::first_bytes(tool, store::kLongestCountName));
  if (name.empty() || (source_names_.size() >= kMostSources && !source_numbers_.contains(name)))
    name = "(other tools)";
  const auto [entry, added] = source_numbers_.try_emplace(name, source_names_.size());
  if (added) source_names_.push_back(name);
  return entry->second;
}

bool RequestMeter::has_new_step() const {
  return std::ranges::any_of(std::span(messages_).subspan(std::min(sent_messages_, size())),
                             &Entry::is_step);
}

void RequestMeter::truncate(size_t messages) {
  if (messages >= messages_.size()) return;
  with_.truncate(messages_[messages].first_with);
  without_.truncate(messages_[messages].first_without);
  messages_.resize(messages);
}

void RequestMeter::append(const Message& message, const Unfolded& unfolded) {
  Entry entry{with_.size(), without_.size(), message.role == Message::Role::kAssistant,
              message.started_ms};
  entry.own_calls = static_cast<size_t>(std::ranges::count_if(message.parts, is_own_call));
  entry.only_own_calls =
      entry.own_calls > 0 &&
      std::cmp_equal(entry.own_calls,
                     std::ranges::count(message.parts, Part::Type::kTool, &Part::type));
  for (size_t index = 0; index < message.parts.size(); ++index) {
    const Part& part = message.parts[index];
    const bool is_tool = part.type == Part::Type::kTool;
    if (!is_tool && part.text.empty()) continue;
    const bool own = entry.only_own_calls || is_own_call(part);
    const size_t speaker = own ? kOwn : entry.is_step ? kAgent : kUser;
    const models::Block said = block_of(is_tool ? part.arguments : part.text, speaker);
    with_.append(said);
    if (!own) without_.append(said);
    if (!is_tool) continue;

    const size_t source = own ? kOwn : source_number(part.tool);
    models::Block result =
        part.cleared ? models::Block{0, kClearedTokens, source} : block_of(part.text, source);
    entry.results.push_back({index, with_.size(), result});
    with_.append(result);
    if (own) continue;
    if (!part.cleared) result.tokens = unfolded(part).value_or(result.tokens);
    without_.append(result);
  }
  messages_.push_back(std::move(entry));
}

const RequestMeter::Result* RequestMeter::find(size_t message, size_t part) const {
  if (message >= messages_.size()) return nullptr;
  const std::vector<Result>& results = messages_[message].results;
  const auto found = std::ranges::lower_bound(results, part, {}, &Result::part);
  return found != results.end() && found->part == part ? &*found : nullptr;
}

void RequestMeter::replace(const Replacement& replacement) {
  const Result* result = find(replacement.message, replacement.part);
  if (result == nullptr) return;
  with_.replace(result->index, replacement.text ? block_of(*replacement.text, 0) : result->as_kept);
  if (replacement.text) replaced_.emplace_back(replacement.message, replacement.part);
}

bool RequestMeter::resume() {
  const auto last = std::ranges::find(messages_.rbegin(), messages_.rend(), true, &Entry::is_step);
  if (last == messages_.rend()) return false;
  with_.assume_sent(last->first_with, last->started_ms);
  without_.assume_sent(last->first_without, last->started_ms);
  sent_messages_ = static_cast<size_t>(messages_.rend() - last) - 1;
  return true;
}

std::vector<Change> RequestMeter::take_changes() {
  std::vector<Change> changes;
  for (const auto& [message, part] : std::exchange(replaced_, {})) {
    const Result* result = find(message, part);
    if (result == nullptr) continue;
    const models::Block& now = with_[result->index];
    const models::Block* sent = with_.last_sent(result->index);
    if (sent != nullptr && sent->key == now.key) continue;
    changes.push_back({message, part, source_names_[now.source], sent != nullptr,
                       (sent != nullptr ? *sent : result->as_kept).tokens, now.tokens});
  }
  return changes;
}

std::vector<Source> RequestMeter::sources(const Tariff& tariff, bool extra_turn) const {
  std::vector<Source> sources;
  for (size_t number = 0; number < source_names_.size(); ++number) {
    const auto tokens_in = [&](const models::PromptCache& cache) {
      const std::vector<size_t>& tokens = cache.tokens_by_source();
      return (number < tokens.size() ? tokens[number] : 0) +
             (number == kPrompt ? tariff.prefix_tokens : 0);
    };
    sources.push_back({source_names_[number],
                       tokens_in(with_) + (number == kOwn ? tariff.definition_tokens : 0),
                       extra_turn ? 0 : tokens_in(without_)});
  }
  return sources;
}

MeteredRequest RequestMeter::send(const Tariff& tariff, int64_t at_ms) {
  MeteredRequest request{.changes = take_changes()};
  request.extra_turn = messages_.size() > sent_messages_;
  size_t own_calls = 0;
  for (size_t index = sent_messages_; index < messages_.size(); ++index) {
    own_calls += messages_[index].own_calls;
    request.extra_turn = request.extra_turn && messages_[index].only_own_calls;
  }
  sent_messages_ = messages_.size();
  request.with = with_.send(tariff.prices, tariff.prefix_tokens + tariff.definition_tokens, at_ms);
  request.with.bill += tariff.prices.output * kOwnCallOutputTokens * static_cast<double>(own_calls);
  if (!request.extra_turn)
    request.without = without_.send(tariff.prices, tariff.prefix_tokens, at_ms);
  request.sources = sources(tariff, request.extra_turn);
  return request;
}

void count_request(store::Counts& counts, store::CountKey key, const MeteredRequest& request,
                   bool batch) {
  const auto rewritten = [](const models::Charge& charge) {
    return static_cast<int64_t>(charge.rewritten_tokens);
  };
  counts[key] += {.requests = request.extra_turn ? 0 : 1,
                  .extra_turns = request.extra_turn ? 1 : 0,
                  .batches = batch ? 1 : 0,
                  .rewrites_with = rewritten(request.with) > 0 ? 1 : 0,
                  .rewrites_without = rewritten(request.without) > 0 ? 1 : 0,
                  .rewritten_tokens = batch ? rewritten(request.with) : 0,
                  .bill_with = std::llround(request.with.bill),
                  .bill_without = std::llround(request.without.bill)};
  for (const Source& source : request.sources) {
    if (source.with == 0 && source.without == 0) continue;
    key.tool = source.name;
    store::Figures& figures = counts[key];
    figures.sent_with += static_cast<int64_t>(source.with);
    figures.sent_without += static_cast<int64_t>(source.without);
  }
}

store::Figures fold_figures(size_t tokens_before, size_t tokens_after) {
  return {.folds = 1,
          .tokens_before = static_cast<int64_t>(tokens_before),
          .tokens_after = static_cast<int64_t>(tokens_after)};
}

store::RequestRecord record_of(const MeteredRequest& request, bool batch) {
  return {.context_with = static_cast<int64_t>(request.with.tokens),
          .context_without = static_cast<int64_t>(request.without.tokens),
          .bill_with = std::llround(request.with.bill),
          .bill_without = std::llround(request.without.bill),
          .batch = batch,
          .extra_turn = request.extra_turn};
}

}  // namespace ctxfold::engine
