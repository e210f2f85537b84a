#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "compaction/folder.h"
#include "engine/conversations/ledger.h"
#include "engine/telemetry/telemetry.h"
#include "models/meter.h"
#include "models/request_meter.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

bool is_step(const Message& message) { return message.role == Message::Role::kAssistant; }

std::string record_at_start(const std::vector<Message>& messages) {
  for (auto message = messages.begin(); message != messages.end() && !is_step(*message);
       ++message) {
    for (const Part& part : message->parts) {
      if (const std::string_view hash = compaction::hash_of_record(part.text); !hash.empty())
        return std::string(hash);
    }
  }
  return "";
}

// Where the steps begin that were made with a new record. Those that it kept have been counted.
size_t first_step_with_record(const std::vector<Message>& messages, int64_t counted_until_ms) {
  const auto first =
      std::find_if(messages.rbegin(), messages.rend(), compaction::starts_turn).base();
  const bool are_new = std::all_of(first, messages.end(), [&](const Message& message) {
    return !is_step(message) || message.started_ms > counted_until_ms;
  });
  return are_new ? static_cast<size_t>(first - messages.begin()) : messages.size();
}

// What has `gone` from the messages is a record's doing only when that is new. Later it may be a
// rewind's, so the first figure is kept.
int64_t size_behind(const std::string& record, int64_t gone, const std::string& conversation,
                    StoreHandle& store) {
  ignoring_failure([&] {
    if (!store.exists()) return;
    Ledger ledger(conversation, store);
    const std::string key = text::digest_of_fields({"size behind", record});
    if (const std::optional<std::string> known = ledger.read_bytes(key)) {
      gone = std::stoll(*known);
    } else if (gone > 0) {
      ledger.write_bytes(key, std::to_string(gone));
    }
  });
  return gone;
}

}  // namespace

// Puts back the step that was waiting, and takes out one that has to.
void ConversationBill::wait_for_usage(PlannedRequest& request) {
  History& history = request.history;
  std::vector<Replacement>& replacements = request.plan.replacements;
  if (waiting_ && history.kept == known_messages()) {
    --history.kept;
    history.messages.insert(history.messages.begin(), std::move(waiting_->step));
    replacements.insert(replacements.begin(), waiting_->replacements.begin(),
                        waiting_->replacements.end());
  }
  if (waiting_) request.folded_results += waiting_->folded_results;
  waiting_.reset();
  const size_t size = history.kept + history.messages.size();
  if (!history.arrival_only || size <= known_messages()) return;
  Message& last = history.messages.back();
  if (last.role != Message::Role::kAssistant || models::input_tokens(last.usage) > 0) return;
  waiting_ = {std::move(last), replacements, std::exchange(request.folded_results, 0)};
  std::erase_if(waiting_->replacements,
                [&](const Replacement& one) { return one.message != size - 1; });
  history.messages.pop_back();
}

// True unless the host has rewritten the messages, as after a compaction or a rewind.
bool ConversationBill::only_adds_to(const History& history) {
  const std::span<const models::SizedMessage> given_again =
      meter_.history().messages().subspan(history.kept);
  return given_again.size() <= history.messages.size() &&
         std::equal(given_again.begin(), given_again.end(), history.messages.begin(),
                    [](const models::SizedMessage& known, const Message& given) {
                      return known.is_step == is_step(given) &&
                             (!known.is_step || known.started_ms == 0 ||
                              known.started_ms == given.started_ms);
                    });
}

// Counts the open request in place of what was counted for it before.
CountedRequest ConversationBill::count(const models::MeteredRequest& request) {
  Counts counts = models::count_request(request);
  counts.insert(open_->unseen_folds.begin(), open_->unseen_folds.end());
  for (const models::Change& change : request.changes) {
    // After a restart, old decisions look new.
    if (!open_->has_new_decisions) break;
    counts[{.tool = change.tool, .strategy = std::string(change.strategy)}] +=
        models::fold_figures(change.tokens_before, change.tokens_after);
  }
  CountedRequest counted{models::record_of(request), open_->counted.has_value(), open_->model,
                         counts};
  counted.record.at = open_->at;
  for (const auto& [key, figures] :
       std::exchange(open_->counted, std::move(counts)).value_or(Counts()))
    counted.counts[key] -= figures;
  const models::SizedHistory& sized = meter_.history();
  counted.counts[{}].unfolded_tokens =
      sized.tokens(models::kWithout) - sized.unseen() + carried_tokens_ - sums_.unfolded_tokens;
  sources_ = request.sources;
  sums_ += total(counted.counts);
  return counted;
}

// Sets what the host alone would send for the turns that a record stands for.
void ConversationBill::credit_record(size_t largest_context, bool has_record) {
  // The prefix, a summary, and what the host adds to it.
  constexpr int64_t kAfterSummary = 40'000;
  models::SizedHistory& sized = meter_.history();
  sized.set_unseen(0);
  if (!has_record) return;
  const int64_t seen = sized.tokens(models::kWithout);
  int64_t alone = seen + carried_tokens_ - std::llround(models::kReadAgainTokens);
  // It would have summarised each time that its window was full.
  const int64_t room = static_cast<int64_t>(largest_context) - kAfterSummary;
  if (room > 0 && alone > room) alone = std::max(alone % room, sized.tokens(models::kWith));
  sized.set_unseen(alone - seen);
}

std::vector<CountedRequest> ConversationBill::follow(PlannedRequest request, int64_t now,
                                                     StoreHandle& store) {
  wait_for_usage(request);
  const History& history = request.history;
  const bool is_batch = request.plan.batch_results > 0;
  models::SizedHistory& sized = meter_.history();
  tariff_ = {.prices = request.terms.listed_prices,
             .dollars_per_million = request.terms.dollars_a_million,
             .price_is_assumed = request.terms.price_is_assumed,
             .definition_tokens = request.definition_tokens};
  const Open next{tariff_, history.model.id, now};
  // A host that keeps its results first plans when the first step has been answered.
  const bool resumes =
      !std::exchange(has_followed_, true) && !(history.arrival_only && sums_.requests == 0);

  std::vector<CountedRequest> counted;
  const size_t known = sized.messages().size();
  const std::string record = history.kept == 0 ? record_at_start(history.messages) : stored_record_;
  const bool has_other_record = std::exchange(stored_record_, record) != record;
  const bool has_new_record =
      has_other_record && !record.empty() && (!resumes || record == expected_record_);
  const bool follows = !resumes && !has_other_record && only_adds_to(history);
  const auto start_again = [&](size_t end) {
    sized.truncate(history.kept);
    for (const Message& message : std::span(history.messages).first(end))
      sized.append(message, request.unfolded);
  };
  const auto credit = [&] {
    credit_record(request.largest_context, !record.empty() || sized.first_kept() > 1);
  };

  const size_t first_new = follows ? known - history.kept
                           : has_new_record && !resumes
                               ? first_step_with_record(history.messages, meter_.sent_at_ms())
                               : history.messages.size();
  if (!follows) {
    if (open_ && open_->counted)
      counted.push_back(count(meter_.settle(open_->tariff, open_->at, {})));
    open_.reset();
    const int64_t before = known == 0
                               ? sums_.unfolded_tokens
                               : sized.tokens(models::kWithout) - sized.unseen() + carried_tokens_;
    start_again(first_new);
    const int64_t gone = std::max<int64_t>(0, before - sized.tokens(models::kWithout));
    if (has_other_record)
      carried_tokens_ = record.empty() ? 0 : size_behind(record, gone, history.conversation, store);
    if (has_new_record) meter_.note_stored_record();
    credit();
  }
  for (const Message& message : std::span(history.messages).subspan(first_new)) {
    if (is_step(message)) {
      if (!open_) open_ = next;
      const int64_t at = message.started_ms > 0 ? message.started_ms : open_->at;
      counted.push_back(count(meter_.settle(open_->tariff, at, message)));
      open_.reset();
    }
    sized.append(message, request.unfolded);
  }
  if (follows && history.kept < known) start_again(history.messages.size());
  for (const Replacement& replacement : request.plan.replacements) sized.replace(replacement);

  const std::optional<Compaction>& compaction = request.plan.compaction;
  const bool rewrites =
      history.compaction == History::Compacting::kEachRequest && history.kept == 0;
  if (rewrites && resumes && compaction && compaction->tokens_before == 0)
    sized.set_compaction(&*compaction);
  if (resumes && !has_new_record) meter_.resume(tariff_, is_batch ? request.rewritten_tokens : 0);
  if (rewrites) sized.set_compaction(compaction ? &*compaction : nullptr);
  credit();
  // A request that is planned again, as for a retry or another result of its step, counts once.
  if (!open_) open_ = next;
  if (resumes && is_batch) {
    open_->unseen_folds[{.strategy = "history"}] = {
        .folds = static_cast<int64_t>(request.plan.batch_results),
        .tokens_before = static_cast<int64_t>(request.plan.batch_tokens)};
  }
  open_->has_new_decisions = open_->has_new_decisions || request.folded_results > 0;
  // A host that keeps its results also plans when no request follows, and shows every reply.
  // One that stores a record plans again with that.
  const bool goes_out = !history.arrival_only && (!compaction || rewrites);
  if (goes_out) counted.push_back(count(meter_.estimate(open_->tariff, now)));
  return counted;
}

// The host alone would not have made it. The miss that it may spare the user is not claimed.
Figures ConversationBill::renewed(const Usage& usage) {
  const Figures paid = total(models::count_side_request(tariff_, usage));
  const int64_t bill = paid.bill_with + paid.output_bill;
  const int64_t cost = paid.cost_with + paid.output_cost;
  const Figures figures{
      .bill_with = bill, .cost_with = cost, .side_bill = bill, .renewals = 1, .renewal_cost = cost};
  sums_ += figures;
  return figures;
}

std::string ConversationBill::notice(const Plan& plan, bool at_every_change) {
  constexpr int64_t kSmallestNews = 2000;  // uncached input tokens
  const int64_t saved = sums_.bill_without - sums_.bill_with;
  const bool is_news = at_every_change
                           ? saved != announced_saving_ && (announced_saving_ != 0 || saved > 0)
                           : saved >= std::max(kSmallestNews, announced_saving_ * 3 / 2);
  if (plan.batch_results == 0 && !is_news) return "";
  announced_saving_ = saved;

  std::string notice = "ctxfold";
  if (plan.batch_results > 0) {
    text::append(notice, " folded ", text::counted(plan.batch_results, "old result"), " (",
                 plan.batch_tokens, " tokens)", sums_.bill_without > 0 ? ", and" : ".");
  }
  return sums_.bill_without > 0 ? text::concat(notice, ' ', saving_clause(sums_), '.') : notice;
}

std::string saving_clause(const Figures& sums) {
  const bool is_money = sums.priced_bill > 0;
  const int64_t without = is_money ? sums.cost_without : sums.bill_without;
  const int64_t saved = without - (is_money ? sums.cost_with : sums.bill_with);
  const int64_t tenths = std::llround(1000 * real(std::abs(saved)) / real(without));
  return text::concat(saved < 0 ? "has cost " : "has saved ",
                      is_money ? models::dollars_text(std::abs(saved)) + ", " : "", tenths / 10,
                      '.', tenths % 10, "% of this conversation's input bill so far");
}

}  // namespace ctxfold::engine
