#include "replay/results.h"

#include <algorithm>
#include <boost/json/value_from.hpp>
#include <ranges>

#include "models/meter.h"
#include "models/request_meter.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;
using report::Comparison, report::grouped, report::percent_text;

void take_counted(const report::Conversation& counted, Outcome& outcome) {
  const auto most_used = std::ranges::max_element(
      outcome.by_model, {}, [](const auto& model) { return model.second.bill_with; });
  outcome.by_model = {{most_used->first, counted.figures}};
  outcome.counts = {{{.tool = "(counted by `ctxfold stats`)"}, counted.figures}};
  if (!counted.requests.empty()) outcome.requests = counted.requests;
  outcome.saving = Saving::kHad;
}

}  // namespace

// False if no request is left.
bool Results::drop_shared_requests(Recording& recording) {
  const uint64_t owner = text::quick_hash(recording.id);
  const auto is_shared = [&](uint64_t request) {
    return request != 0 && owners_.try_emplace(request, owner).first->second != owner;
  };
  std::erase_if(recording.side_requests,
                [&](const SideRequest& request) { return is_shared(request.identity); });
  bool has_own = false;
  for (Turn& turn : recording.turns) {
    turn.inherited = turn.inherited || is_shared(turn.identity);
    has_own = has_own || (turn.message.role == Message::Role::kAssistant && !turn.inherited);
  }
  return has_own;
}

void Results::add(std::string name, Recording recording) {
  if (!drop_shared_requests(recording)) return;
  const auto counted = settings_.counted.find(recording.id);
  if (counted != settings_.counted.end()) recording.ran_with_ctxfold = true;
  Outcome outcome = replay(recording, settings_);
  if (counted != settings_.counted.end() && counted->second.figures.requests > 0) {
    // The engine saw more than any recording shows. A session may lie in several files.
    if (!counted_ids_.insert(recording.id).second) return;
    take_counted(counted->second, outcome);
  }
  ++by_saving_[outcome.saving].first;
  by_saving_[outcome.saving].second += total(outcome.counts);

  report::Conversation& added = report_.conversations.emplace_back();
  added = {{std::move(name), recording.title, recording.format, "", {}, total(outcome.counts)}};
  for (const auto& [model, figures] : outcome.by_model) {
    if (!model.empty()) added.models.push_back(model);
    by_host_and_model_[{recording.format, model}] += figures;
  }
  for (const auto& [key, figures] : outcome.counts)
    report_.counts[{.host = recording.format, .tool = key.tool, .strategy = key.strategy}] +=
        figures;
  peak_with_ +=
      std::ranges::max(outcome.requests | std::views::transform(&RequestRecord::context_with));
  peak_without_ +=
      std::ranges::max(outcome.requests | std::views::transform(&RequestRecord::context_without));
  for (const auto& [caveat, count] : outcome.caveats) caveats_[caveat] += count;
  for (const auto& [change, worth] : outcome.changes) changes_[change] += worth;
  if (!for_page_) return;
  added.requests = std::move(outcome.requests);
  for (report::Fold& fold : outcome.largest_folds) keep_if_large(report_.folds, std::move(fold));
}

void Results::skip(const std::string& file, const std::string& reason) {
  skipped_.push_back(boost::json::object{{"file", file}, {"reason", reason}});
  report_.footnotes.push_back(text::concat(file, ": ", reason, '.'));
}

std::vector<std::string> Results::notes() const {
  std::vector<std::string> notes{
      "A replay is an estimate: it cannot see a model act differently, and it approximates what "
      "ctxfold changes."};
  const auto note = [&](auto count, std::string_view noun, std::string_view rest) {
    if (count > 0) notes.push_back(text::concat(text::counted(count, noun), rest));
  };
  const Figures sums = total(report_.counts);
  note(sums.requests - sums.estimated_requests, "request",
       text::concat(
           " had the provider's own usage, which is the recorded bill.",
           sums.growth == 0
               ? ""
               : text::concat(" Estimates of each one's growth were off by ",
                              percent_text(report::percent(sums.growth_error, sums.growth)), '.')));
  note(sums.estimated_requests, "request",
       text::concat(
           settings_.prefix_tokens ? " had any usage set aside" : " had no usage",
           ", so both bills are estimates. Until usage shows otherwise, they assume a prefix of ",
           grouped(static_cast<int64_t>(
               settings_.prefix_tokens.value_or(models::kAssumedPrefixTokens))),
           " tokens, OpenAI's o200k_base tokenizer, and no hidden reasoning or images."));
  notes.push_back(report::money_note(sums));
  for (const auto& [caveat, count] : caveats_)
    note(count, caveat.first, text::concat(' ', caveat.second));
  note(damaged_lines_, "damaged line", " skipped.");
  note(skipped_.size(), "file", " skipped.");
  return notes;
}

std::string Results::verdict() const {
  std::string text;
  for (const auto& [saving, group] : by_saving_) {
    const std::string conversations = text::counted(group.first, "conversation");
    if (saving == Saving::kUnknown) {
      text::append(text, conversations,
                   " ran with ctxfold, but this store has not counted the saving, so both sides "
                   "have the recorded bill.\n");
    } else {
      const bool was_there = saving == Saving::kHad;
      text::append(text, "In ", conversations,
                   was_there ? " with it, ctxfold has saved " : ", ctxfold would have saved ",
                   report::saving_text(group.second), ".\n");
    }
  }
  return text;
}

std::string Results::opening() const {
  const Figures sums = total(report_.counts);
  std::string text =
      text::concat(report_.lead, '\n', report::comparison_table(sums, report_.peak).text());
  if (const std::string more = models::compactions_and_renewals(sums); !more.empty())
    text::append(text, '\n', more, '\n');
  if (size() > 1) {
    std::vector<double> savings;
    savings.reserve(size());
    for (const ConversationFigures& one : report_.conversations)
      savings.push_back(Comparison::whole_bill(one.figures).saved().value_or(0));
    std::ranges::sort(savings);
    text::append(text, "\nWhole bill saved by conversation: worst ", percent_text(savings.front()),
                 ", median ", percent_text(savings[savings.size() / 2]), ", best ",
                 percent_text(savings.back()), ".\n");
  }
  return text;
}

report::Report Results::report() && {
  report::Table models_table(
      "llrrrrr", {"Host", "Model", "Requests", "Whole bill", "Saved", "Of input", "Of whole"});
  json::array models;
  for (const auto& [names, sums] : by_host_and_model_) {
    const auto& [host, model] = names;
    const Comparison whole = Comparison::whole_bill(sums);
    models_table.add({host, model.empty() ? "-" : model, grouped(sums.requests),
                      whole.text(whole.without), report::saved_money_text(sums),
                      percent_text(Comparison::input_bill(sums).saved()),
                      percent_text(whole.saved())});
    models.push_back(report::describe(sums, {{"host", host}, {"model", model}}));
  }
  const Figures sums = total(report_.counts);
  const auto count = static_cast<int64_t>(size());
  const auto had = by_saving_.find(Saving::kHad);
  report_.sections = {{"by-model", "By host and model",
                       "The whole bill is the one without ctxfold.", std::move(models_table)}};
  report_.notes = notes();
  report_.advice = best_advice(changes_, sums);
  report_.lead = verdict();
  report_.is_hypothetical = had == by_saving_.end() || had->second.first < size();
  report_.peak = {count == 1 ? "Peak context" : "Peak context, mean", peak_without_ / count,
                  peak_with_ / count};
  report_.opening = opening();
  report_.details = {
      {"conversations", count},
      {"peakContextSavedPct", json::value_from(report_.peak->saved())},
      {"peakContextWith", report_.peak->with},
      {"peakContextWithout", report_.peak->without},
      {"dollarsPerMillion", json::value_from(report::dollars_per_million(sums))},
      {"withCtxfold",
       had == by_saving_.end()
           ? json::value()
           : report::describe(had->second.second, {{"conversations", had->second.first}})},
      {"notes", json::value_from(report_.notes)},
      {"skipped", skipped_},
      {"damagedLines", damaged_lines_},
      {"byModel", std::move(models)},
      {"advice", json::array()}};
  return std::move(report_);
}

}  // namespace ctxfold::replay
