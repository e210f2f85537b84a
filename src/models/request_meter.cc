#include "models/request_meter.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ctxfold::models {

int64_t RequestMeter::prefix_tokens(const Tariff& tariff, Side side) const {
  return prefix_tokens_.value_or(static_cast<int64_t>(tariff.prefix_tokens)) +
         static_cast<int64_t>(side == kWith ? tariff.definition_tokens : 0);
}

int64_t RequestMeter::tokens(const Tariff& tariff, Side side) const {
  return std::max<int64_t>(0, prefix_tokens(tariff, side) + history_.tokens(side));
}

size_t RequestMeter::first_miss(const Prices& prices, Side side, size_t unchanged) const {
  if (unchanged == sent_messages_) return unchanged;
  const std::span<const SizedMessage> messages = history_.messages();
  return CacheEntries(prices, request_ends_[side], messages.size(),
                      [&](size_t message) { return messages[message].blocks.size(); })
      .first_miss(unchanged);
}

std::vector<Source> RequestMeter::sources(const Tariff& tariff, bool extra_turn) const {
  std::vector<Source> sources(history_.sources().size());
  for (size_t number = 0; number < sources.size(); ++number)
    sources[number].name = history_.sources()[number];
  for (const Side side : kSides) {
    if (side == kWithout && extra_turn) continue;
    const std::vector<int64_t>& counted = history_.tokens_by_source(side);
    for (size_t number = 0; number < counted.size(); ++number)
      sources[number].tokens[side] = counted[number];
    sources[kPrefix].tokens[side] = prefix_tokens(tariff, kWithout);
    sources[kOwn].tokens[side] += prefix_tokens(tariff, side) - prefix_tokens(tariff, kWithout);
    // Estimates that were too high must not leave a source below zero.
    int64_t shortfall = 0;
    const auto cover = [&](Source& source) {
      const int64_t rest = source.tokens[side] - shortfall;
      source.tokens[side] = std::max<int64_t>(rest, 0);
      shortfall = source.tokens[side] - rest;
    };
    cover(sources[kUnrecorded]);
    cover(sources[kAgent]);
    std::ranges::for_each(sources, cover);
  }
  if (!has_begun_) sources[kPrefix].new_tokens = prefix_tokens(tariff, kWith);
  const std::span<const SizedMessage> messages = history_.messages();
  for (const SizedMessage& message : messages.subspan(std::min(sent_messages_, messages.size())))
    message.count(kWith,
                  [&](size_t source, int64_t tokens) { sources[source].new_tokens += tokens; });
  return sources;
}

// The next request's sizes, and the hits that its messages allow if the cache has lasted.
MeteredRequest RequestMeter::layout(const Tariff& tariff) const {
  // What seems to be prefix beyond this may stand in the first message, which a record replaces.
  constexpr int64_t kSurelyCachedPrefix = 15'000;
  const Prices prices = cache_.applied_to(tariff.prices);
  const std::span<const SizedMessage> messages = history_.messages();
  const std::span<const SizedMessage> added =
      messages.subspan(std::min(sent_messages_, messages.size()));
  SizedHistory::Difference difference = history_.difference();
  const bool compaction = difference.has_new_record || has_stored_record_;
  MeteredRequest request{
      .prices = prices,
      .dollars_per_million = tariff.dollars_per_million,
      .price_is_assumed = tariff.price_is_assumed,
      .extra_turn = !added.empty() && std::ranges::all_of(added, &SizedMessage::only_own_calls),
      .batch = hidden_rewrite_ > 0 || compaction ||
               difference.unchanged[kWith] < difference.unchanged[kWithout],
      .compaction = compaction,
      .changes = std::move(difference.changes)};
  if (history_.first_kept() > 1 || history_.unseen() != 0) {
    const auto before_kept = [&](Side side) {
      return history_.tokens(side) - history_.tokens_from(history_.first_kept(), side);
    };
    request.folded_tokens = before_kept(kWithout) - before_kept(kWith);
    if (really_sent_ == kWithout) request.folded_tokens -= std::llround(kReadAgainTokens);
  }
  if (compaction) {
    request.tokens_before =
        sent_tokens_[kWith] > 0 ? sent_tokens_[kWith] : tokens(tariff, kWithout);
    request.read_again_bill = prices.write * kReadAgainTokens +
                              kReadAgainSteps * prices.read * real(tokens(tariff, kWith));
  }
  for (const SizedMessage& message : added)
    request.own_calls_bill += own_call_cost(prices) * real(message.own_calls);
  request.sources = sources(tariff, request.extra_turn);

  for (const Side side : kSides) {
    Charge& charge = request.charge[side];
    charge.tokens = tokens(tariff, side);
    if (!has_begun_) continue;
    const auto tokens_before = [&](size_t message) {
      return std::clamp<int64_t>(charge.tokens - history_.tokens_from(message, side), 0,
                                 charge.tokens);
    };
    charge.cached_tokens = tokens_before(first_miss(prices, side, difference.unchanged[side]));
    if (compaction && side == kWith && prices.lookback_blocks != SIZE_MAX)
      charge.cached_tokens = std::min(charge.cached_tokens, kSurelyCachedPrefix);
    if (has_stored_record_) {
      // The meter no longer has the messages that the last request held.
      const int64_t held =
          std::min(charge.tokens, sent_tokens_[side] > 0 ? sent_tokens_[side] : INT64_MAX);
      if (side == kWithout) charge.cached_tokens = held;
      charge.rewritten_tokens = std::max<int64_t>(0, held - charge.cached_tokens);
      continue;
    }
    if (side == kWith) {
      const auto hidden = static_cast<int64_t>(history_.scale() * real(hidden_rewrite_));
      charge.cached_tokens -= std::min(hidden, charge.cached_tokens);
    }
    charge.rewritten_tokens =
        std::max<int64_t>(0, tokens_before(sent_messages_) - charge.cached_tokens);
  }
  return request;
}

void RequestMeter::bill(MeteredRequest& request) {
  const Prices& prices = request.prices;
  const LongContext& tier = prices.long_context;
  for (Charge& charge : request.charge) {
    const int64_t uncached = std::min(static_cast<int64_t>(request.reported.input),
                                      charge.tokens - charge.cached_tokens);
    const double factor = std::cmp_greater(charge.tokens, tier.from_tokens) ? tier.input_factor : 1;
    charge.bill = factor * (real(uncached) + request_cost(prices, real(charge.tokens - uncached),
                                                          real(charge.cached_tokens)));
    charge.read_bill = factor * prices.read * real(charge.tokens);
  }
  request.charge[kWith].bill += request.own_calls_bill;
  if (request.extra_turn) request.charge[kWithout] = {};
}

MeteredRequest RequestMeter::estimate(const Tariff& tariff, int64_t at_ms) const {
  MeteredRequest request = layout(tariff);
  if (is_cold(request.prices, sent_at_ms_, at_ms)) {
    for (Charge& charge : request.charge) charge = {.tokens = charge.tokens};
  }
  bill(request);
  return request;
}

// Makes the sizes on the side that was sent add up to what the provider reported. Returns the
// growth and its error, where they can be told.
std::pair<int64_t, int64_t> RequestMeter::calibrate(const Tariff& tariff, int64_t reported) {
  constexpr int64_t kLargestFraming = 50;
  const size_t size = history_.messages().size();
  const auto surplus = [&] {
    return reported - prefix_tokens(tariff, really_sent_) - history_.tokens(really_sent_);
  };
  if (!prefix_tokens_ || size == 0) {
    prefix_tokens_ = std::max<int64_t>(0, prefix_tokens(tariff, kWithout) + surplus());
    if (size > 0) history_.add_unrecorded(size - 1, surplus());
    return {};
  }
  std::pair<int64_t, int64_t> growth;
  if (history_.difference().unchanged[really_sent_] == sent_messages_ && hidden_rewrite_ == 0 &&
      reported_messages_ && *reported_messages_ < size) {
    growth = {reported - reported_tokens_, surplus()};
    history_.learn_scale(*reported_messages_, size, really_sent_, growth.first);
  }
  // More than an estimate of the new messages can be off by was not sent, and so cannot be saved.
  const size_t first_new = std::min(sent_messages_, size - 1);
  if (-surplus() > history_.tokens_from(first_new, really_sent_) / 3 + kLargestFraming)
    history_.leave_out(-surplus(), really_sent_);
  history_.add_unrecorded(first_new, surplus());
  return growth;
}

// The other side misses the same stretch of the request as the one that was sent, unless a batch
// tells them apart.
void RequestMeter::take_hits(MeteredRequest& request, const Tariff& tariff,
                             bool had_expired) const {
  Charge& sent = request.charge[really_sent_];
  Charge& unsent = request.charge[other_than(really_sent_)];
  const auto read = static_cast<int64_t>(request.reported.cache_read);
  const std::optional<int64_t> missed = history_.same_stretch(really_sent_, sent.tokens - read);
  const int64_t definitions =
      prefix_tokens(tariff, other_than(really_sent_)) - prefix_tokens(tariff, really_sent_);
  int64_t hit = read == 0 ? 0 : missed ? unsent.tokens - *missed : read + definitions;
  if (request.batch && really_sent_ == kWithout) {
    hit = std::min(hit, unsent.cached_tokens);
  } else if (request.batch && !had_expired &&
             (request.compaction || 2 * read >= sent.cached_tokens)) {
    hit = std::max(hit, unsent.cached_tokens);
  } else if (really_sent_ == kWith && !had_expired && request.folded_tokens > 0) {
    // Hosts rearrange the start of a request after a compaction, which alone they would not have.
    hit = std::max(hit, std::min(unsent.cached_tokens, read + request.folded_tokens));
  }
  const auto take = [&](Charge& charge, int64_t cached) {
    const int64_t unchanged = charge.cached_tokens + charge.rewritten_tokens;
    charge.cached_tokens = std::clamp<int64_t>(cached, 0, charge.tokens);
    if (had_expired || read == 0) charge.rewritten_tokens = 0;
    charge.rewritten_tokens =
        std::clamp<int64_t>(unchanged - charge.cached_tokens, 0, charge.rewritten_tokens);
  };
  take(sent, read);
  take(unsent, hit);
}

MeteredRequest RequestMeter::settle(const Tariff& tariff, int64_t at_ms, const Message& reply) {
  const auto reported = static_cast<int64_t>(input_tokens(reply.usage));
  MeteredRequest request;
  if (reported == 0) {
    request = estimate(tariff, at_ms);
  } else {
    const bool had_expired = is_cold(cache_.applied_to(tariff.prices), sent_at_ms_, at_ms);
    const auto growth = calibrate(tariff, reported);
    cache_.observe(reply.model, reply.usage, at_ms);
    request = layout(tariff);
    std::tie(request.growth, request.growth_error) = growth;
    request.reported = reply.usage;
    take_hits(request, tariff, had_expired);
    bill(request);
  }
  const LongContext& tier = tariff.prices.long_context;
  const bool is_long = std::cmp_greater(request.charge[really_sent_].tokens, tier.from_tokens);
  request.output_bill = tariff.prices.output * (is_long ? tier.output_factor : 1) *
                        reply_tokens(reply, history_.scale());
  // Both sides hold what the agent reads again, though only ctxfold's would.
  if (really_sent_ == kWith) owed_bill_ += request.read_again_bill;
  const double repaid = std::min(owed_bill_, request.charge[kWithout].bill);
  request.charge[kWithout].bill -= repaid;
  owed_bill_ -= repaid;
  sent_tokens_ = {tokens(tariff, kWithout), tokens(tariff, kWith)};
  note_sent(history_.messages().size(), at_ms);
  if (reported > 0) {
    reported_tokens_ = reported;
    reported_messages_ = sent_messages_;
  }
  return request;
}

void RequestMeter::note_sent(size_t messages, int64_t at_ms) {
  const BySide<size_t> unchanged = history_.difference().unchanged;
  for (const Side side : kSides) {
    std::vector<size_t>& ends = request_ends_[side];
    ends.erase(std::ranges::upper_bound(ends, unchanged[side]), ends.end());
    ends.push_back(messages);
  }
  if (unchanged[really_sent_] < sent_messages_) reported_messages_.reset();
  history_.mark_sent(messages);
  has_begun_ = true;
  sent_messages_ = messages;
  sent_at_ms_ = at_ms;
  hidden_rewrite_ = 0;
  has_stored_record_ = false;
}

void RequestMeter::note_stored_record() {
  has_stored_record_ = true;
  if (std::exchange(has_begun_, true)) return;
  for (const SizedMessage& kept : history_.messages()) {
    if (kept.is_step) sent_at_ms_ = kept.started_ms;
  }
}

void RequestMeter::resume(const Tariff& tariff, size_t rewritten_tokens) {
  const std::span<const SizedMessage> messages = history_.messages();
  std::optional<size_t> first, last;
  for (size_t index = 0; index < messages.size(); ++index) {
    if (!messages[index].is_step) continue;
    if (last && messages[*last].request_tokens > 0) {
      history_.learn_scale(*last, index, really_sent_,
                           static_cast<int64_t>(messages[index].request_tokens) -
                               static_cast<int64_t>(messages[*last].request_tokens));
    }
    first = first.value_or(index);
    last = index;
  }
  if (!first || !last) return;
  note_sent(*last, messages[*last].started_ms);
  hidden_rewrite_ = rewritten_tokens;
  if (messages[*last].request_tokens == 0) return;

  const auto beyond_messages = [&](size_t step) {
    // The first request was made before any record.
    const Side side = step < history_.first_kept() ? kWithout : really_sent_;
    const int64_t before = history_.tokens(side) - history_.tokens_from(step, side);
    return static_cast<int64_t>(messages[step].request_tokens) - before -
           (prefix_tokens(tariff, really_sent_) - prefix_tokens(tariff, kWithout));
  };
  const int64_t rest = beyond_messages(*last);
  prefix_tokens_ = std::max<int64_t>(
      0, messages[*first].request_tokens > 0 ? std::min(rest, beyond_messages(*first)) : rest);
  // After a batch, the rest also holds what that took out.
  if (*last > 0 && rewritten_tokens == 0)
    history_.add_unrecorded(*last - 1, rest - *prefix_tokens_);
}

}  // namespace ctxfold::models
