#include "engine/compaction/compactor.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <utility>

#include "engine/conversations/ledger.h"
#include "engine/state.h"
#include "models/meter.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

using Keeper = History::Compacting;

// Hosts change what they inject from one request to the next, so that is left out.
std::string extend_chain(std::string chain, const Message& message) {
  chain = text::digest_of_fields({chain, message.role == Message::Role::kUser ? "user" : "step"});
  for (const Part& part : message.parts) {
    if (part.injected || part.type == Part::Type::kReasoning) continue;
    if (!part.text.empty() || !part.call_id.empty() || !part.image.empty())
      chain = text::digest_of_fields({chain, part.call_id, part.arguments, part.text, part.image});
  }
  return chain;
}

// The ledger says which compaction was in force at each of the user's prompts, so that a fork or a
// rewind decides for itself and changes nothing for the others.
std::string decision_of(const std::optional<Compaction>& held) {
  return held ? text::concat(held->first_kept, ' ', held->reasoning_from, ' ',
                             compaction::hash_of_record(held->record))
              : "";
}

std::string thousands(size_t tokens) { return text::concat((tokens + 500) / 1000, 'k'); }

std::string notice_of(const Compaction& made, size_t turns, std::optional<double> saving,
                      const models::Terms& terms) {
  std::string notice =
      text::concat("ctxfold folded ", text::counted(turns, "turn"), " into a record, from about ",
                   thousands(made.tokens_before), " tokens to ", thousands(made.tokens_after), '.');
  if (saving.value_or(0) <= 0) return notice;
  const auto each = real(made.tokens_before - made.tokens_after) * terms.prices.read;
  text::append(
      notice, " That should save ",
      terms.dollars_a_million > 0
          ? models::dollars_text(std::llround(100 * each * terms.dollars_a_million * 1000))
          : text::concat(100 - 100 * made.tokens_after / made.tokens_before, '%'),
      terms.dollars_a_million > 0 ? " in every 100 requests." : " of each request's input.");
  return notice;
}

}  // namespace

void Compactor::take_in(const History& history) {
  if (history.kept == 0) observed_ = {};
  outline_.truncate(history.kept);
  chain_.resize(std::min(chain_.size(), history.kept));
  while (!prompts_.empty() && prompts_.back() >= history.kept) prompts_.pop_back();
  for (const Message& message : history.messages) {
    if (history.compaction == Keeper::kEachRequest && chain_.size() == size()) {
      chain_.push_back(extend_chain(chain_.empty() ? "" : chain_.back(), message));
      if (compaction::starts_turn(message)) prompts_.push_back(size());
    }
    outline_.add(message);
    observed_.add(message);
  }
}

// The last decision among the prompts from `first` on.
std::optional<std::string> Compactor::find_decision(size_t first) {
  if (prompts_.empty() || prompts_.back() < first || !state_.store.exists()) return std::nullopt;
  for (const size_t prompt : prompts_ | std::views::reverse) {
    if (prompt < first) break;
    if (auto found = Ledger(conversation_, state_.store).read_bytes(chain_[prompt])) return found;
  }
  return std::nullopt;
}

void Compactor::flush() {
  if (unrecorded_ && state_.store.exists())
    Ledger(conversation_, state_.store).write_bytes(*unrecorded_, decision_of(held_));
  unrecorded_.reset();
}

// What really went out outranks the ledger, unless the host has since gone back to before it.
void Compactor::recall(const History& history) {
  const std::optional<SentRequest>& sent = history.last_sent;
  const bool knows_sent = sent && (!sent->compaction || sent->compaction->reasoning_from <=
                                                            std::min(sent->messages, size()));
  held_ = knows_sent ? sent->compaction : std::nullopt;
  record_.reset();
  next_hold_ = {};
  if (const std::optional<std::string> found = find_decision(knows_sent ? sent->messages : 0)) {
    const std::vector<std::string_view> fields = text::split(*found, ' ');
    const auto number = [](std::string_view field) {
      return text::consume_number(field).value_or(0);
    };
    held_.reset();
    if (fields.size() == 3) record_ = records_.load(std::string(fields[2]));
    if (record_) held_ = {record_->text, number(fields[0]), number(fields[1])};
  }
  if (held_ && (held_->first_kept == 0 || held_->first_kept > held_->reasoning_from ||
                held_->reasoning_from > size()))
    held_.reset();
  // One that an unfinished plan has made is still to be reported, with its sizes.
  if (!held_ || !to_report_ || to_report_->record != held_->record) to_report_ = held_;
}

// False if what a record stands for has to be stored again, from all of the host's messages.
bool Compactor::keep_originals(const History& history) {
  constexpr std::chrono::seconds kHoldInterval{30};
  const auto now = std::chrono::steady_clock::now();
  if (now < next_hold_) return true;
  if (!record_ && held_)
    record_ = records_.load(std::string(compaction::hash_of_record(held_->record)));
  if (!record_ && !held_ && history.kept == 0) record_ = records_.find_in(history.messages);
  if (!(record_ && records_.hold(*record_)) && held_) {
    if (history.kept > 0) return false;
    next_hold_ = now + kHoldInterval;  // a full store is not tried again at once
    record_ = records_.restore(*held_, history.messages);
  }
  next_hold_ = now + kHoldInterval;
  return true;
}

bool Compactor::may_compact(const History& history) const {
  const config::HistoryOptions& settings = state_.options.history;
  // A record takes the place of the oldest messages, so it cannot spare any of them.
  return history.compaction != Keeper::kNever && settings.compaction && settings.batches &&
         !history.lossless && history.can_retrieve && !state_.setup.replay_only &&
         history.frozen == 0 && settings.preserve_oldest_messages == 0 &&
         size() >= settings.min_messages;
}

// False if it has to see all messages.
bool Compactor::consider(const History& history) {
  const bool host_stores = history.compaction == Keeper::kStored;
  const size_t preserved = state_.options.history.preserve_recent_messages;
  // The user's command comes between turns, perhaps after what other commands have printed.
  const bool is_idle = host_stores && history.compact_now;
  std::optional<compaction::Cut> cut =
      outline_.find_cut(held_ ? &*held_ : nullptr, preserved, is_idle);
  // Only a host that stores the record can take one before the prompt has come.
  if (!cut || (!host_stores && cut->turn_start == size())) return true;
  const models::Terms terms = state_.terms_of(history.model, observed_);
  if (history.keeps_reasoning && terms.binds_reasoning()) {
    if (preserved > size() - cut->turn_start) return true;
    cut->first_kept = cut->turn_start;
    cut->kept = 0;
  }
  compaction::Circumstances given{terms.prices, terms.context_limit,
                                  models::is_cold(terms.prices, cut->last_request_ms, cut->now_ms)};
  if (!held_ && !outline_.has_record()) given.bill = outline_.bill(terms.prices);
  const bool may_pay =
      cut->prefix + cut->before >= real(state_.options.history.min_context_tokens) &&
      compaction::saving_of(*cut, cut->likely_record_bytes, given) &&
      (host_stores || !find_decision(prompts_.back()));
  if ((!history.compact_now && !may_pay) || !state_.store.is_folding(conversation_)) return true;
  if (history.kept > 0) return false;

  const size_t first = held_ ? held_->first_kept : 0;
  const auto folded = std::span(history.messages).subspan(first, cut->first_kept - first);
  if (held_ && !record_) return true;
  Records::Draft draft = records_.fold(folded, held_ ? record_ : records_.find_in(folded),
                                       terms.context_limit, Records::Purpose::kCompaction);
  const size_t bytes = draft.record.text.size();
  const std::optional<double> saving = compaction::saving_of(*cut, bytes, given);
  if (history.compact_now ? cut->after(bytes) >= cut->before : !saving) return true;

  Compaction made{draft.record.text, cut->first_kept, cut->turn_start,
                  static_cast<size_t>(cut->prefix + cut->before),
                  static_cast<size_t>(cut->prefix + cut->after(bytes))};
  records_.commit(draft);
  if (host_stores) {
    state_.telemetry.expect_record(conversation_, draft.record.hash);
  } else {
    Ledger(conversation_, state_.store).write_bytes(chain_[prompts_.back()], decision_of(made));
    held_ = Compaction{made.record, made.first_kept, made.reasoning_from};
    record_ = std::move(draft.record);
  }
  notice_ = notice_of(made, draft.turns, saving, terms);
  to_report_ = std::move(made);
  return true;
}

bool Compactor::follow(const History& history) {
  if (history.kept > size() || (held_ && history.kept > 0 && history.kept < held_->reasoning_from))
    return false;
  ignoring_failure([&] { flush(); });
  take_in(history);
  if (history.compaction == Keeper::kEachRequest && chain_.size() < size()) return false;
  if (history.kept == 0) {
    recall(history);
  } else if (const auto found = find_decision(history.kept); found && found != decision_of(held_)) {
    return false;  // another engine has compacted
  }
  try {
    if (!keep_originals(history) || (may_compact(history) && !consider(history))) return false;
  } catch (const Error& error) {
    warning_ = error.what();
  }
  if (!prompts_.empty() && prompts_.back() >= history.kept) unrecorded_ = chain_[prompts_.back()];
  return true;
}

void Compactor::apply(History& history) const {
  // What went out beside another record says nothing of the results which it stood for.
  std::optional<SentRequest>& sent = history.last_sent;
  if (sent && decision_of(sent->compaction) != decision_of(held_)) sent.reset();
  if (!held_) return;
  const size_t shift = held_->first_kept - 1;
  const auto shifted = [shift](size_t place) { return place - std::min(place, shift); };
  history.frozen = shifted(history.frozen);
  if (history.kept > 0) {
    history.kept -= shift;
    return;
  }
  std::vector<Message>& messages = history.messages;
  messages.erase(messages.begin(), messages.begin() + static_cast<std::ptrdiff_t>(shift));
  messages[0] = {.parts = {{.text = held_->record}}};
  for (Message& kept : std::span(messages).first(shifted(held_->reasoning_from))) {
    kept.usage = {};  // of requests that held more
    for (Part& part : kept.parts) {
      if (part.type == Part::Type::kReasoning) part = {};
    }
  }
  if (!sent) return;
  sent->messages = shifted(sent->messages);
  std::erase_if(sent->replacements, [&](const Replacement& one) { return one.message <= shift; });
  for (Replacement& replacement : sent->replacements) replacement.message -= shift;
}

void Compactor::complete(Plan& plan) {
  for (Replacement& replacement : plan.replacements)
    replacement.message += held_ ? held_->first_kept - 1 : 0;
  plan.compaction = std::exchange(to_report_, std::nullopt);
  plan.notice = std::exchange(notice_, "");
  if (std::string warning = std::exchange(warning_, ""); plan.warning.empty())
    plan.warning = std::move(warning);
}

}  // namespace ctxfold::engine
