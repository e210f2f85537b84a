#include "replay/replay.h"

#include <algorithm>
#include <cmath>

#include "calls/call.h"
#include "calls/tools.h"
#include "fold/marker.h"
#include "models/terms.h"
#include "replay/context.h"
#include "replay/trial_engine.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

constexpr const char* kConversation = "replay";
constexpr size_t kFoldsKept = 12;
constexpr ptrdiff_t kFoldsKeptOfAStrategy = 5;
// As much as a retrieval returns by default. A query often returns less, so this errs against us.
constexpr size_t kRetrievedBytes = 12'000;

class Run {
 public:
  Run(const Recording& recording, const Settings& settings)
      : settings_(settings),
        engine_(trial_engine(settings, recording.directory)),
        tariff_{models::terms_of(settings.model).prices, settings.prefix_tokens,
                engine_->describe().definition_tokens},
        context_(recording.turns.size()) {}

  void play(size_t number, Turn turn) {
    context_.follow_host(turn);
    Message& message = turn.message;
    if (settings_.ignore_pauses) message.started_ms = message.ended_ms = 0;
    if (message.role == Message::Role::kUser) {
      user_request_.clear();
      for (const Part& part : message.parts) user_request_ += part.text;
    } else if (!turn.inherited) {
      message.usage = request(message.started_ms);
      if (Entry retrievals = retrievals_for(message); !retrievals.results.empty()) {
        context_.add_before(number, std::move(retrievals));
        message.usage = request(message.started_ms);
      }
      charge_output(message);
    }
    context_.append(number, arrive(number, std::move(turn)));
  }

  Outcome outcome;

 private:
  Usage request(int64_t at_ms) {
    Plan plan = plan_history(false);
    if (plan.out_of_sync) plan = plan_history(true);
    if (!plan.warning.empty()) throw Error(plan.warning);
    for (const Replacement& replacement : plan.replacements) context_.apply(replacement);

    const engine::MeteredRequest metered = context_.meter().send(tariff_, at_ms);
    const bool batch = plan.batch_results > 0;
    for (const engine::Change& change : metered.changes) {
      Entry& entry = context_[context_.entry_at(change.message)];
      // One that the host has only moved was counted before.
      if (entry.results[change.part].tokens_after == change.tokens_after) continue;
      count_fold(entry, change.part, change.strategy(), change.tokens_before, change.tokens_after);
    }
    count_request(outcome.counts, {}, metered, batch);
    outcome.requests.push_back(record_of(metered, batch));
    const size_t missed = metered.with.tokens - metered.with.cached_tokens;
    const size_t written = tariff_.prices.write > 1 ? missed : 0;
    return {missed - written, metered.with.cached_tokens, written};
  }

  Plan plan_history(bool all) {
    History history{.conversation = kConversation, .model = settings_.model};
    context_.take_news(history, all);
    return settings_.arrival_only ? Plan() : engine_->plan(std::move(history));
  }

  // The step in which the agent would have fetched what `step` needs and the request lacks.
  Entry retrievals_for(const Message& step) {
    Entry added{{Message::Role::kAssistant, {}, step.started_ms, step.started_ms, step.usage}};
    Hindsight& hindsight = context_.hindsight();
    for (const Need need : needs_of(step)) {
      const std::optional<Hindsight::Hiding> hidden = hindsight.find_hidden(need);
      if (!hidden) continue;
      const auto [number, part] = hidden->result;
      const Entry& source = context_[number];
      const std::string_view original = source.original(part);
      const std::string_view around = text::first_bytes(
          text::last_bytes(original, original.size() - hidden->offset + kRetrievedBytes / 2),
          kRetrievedBytes);
      const std::string_view hash =
          fold::find_marker(source.sent(part)).value_or(fold::Marker{}).hash;
      added.message.parts.push_back({.type = Part::Type::kTool,
                                     .text = std::string(around),
                                     .call_id = text::concat("retrieval_", ++retrievals_),
                                     .tool = "headroom_retrieve",
                                     .arguments = text::concat(R"({"hash":")", hash, "\"}")});
      hindsight.show(around);  // it may meet the next needs too
      figures_of(source, part) += {
          .retrievals = 1, .retrieved_tokens = static_cast<int64_t>(text::estimate_tokens(around))};
    }
    for (const Part& part : added.message.parts) hindsight.withdraw(part.text);
    added.results.resize(added.message.parts.size());
    return added;
  }

  void charge_output(const Message& step) {
    size_t tokens = 0;
    for (const Part& part : step.parts)
      tokens += text::estimate_tokens(part.type == Part::Type::kTool ? part.arguments : part.text);
    outcome.output_bill += std::llround(tariff_.prices.output * static_cast<double>(tokens));
  }

  Entry arrive(size_t number, Turn turn) {
    Entry entry{std::move(turn.message)};
    entry.results.resize(entry.message.parts.size());
    for (size_t index = 0; index < entry.results.size(); ++index) {
      Part& part = entry.message.parts[index];
      if (part.type != Part::Type::kTool) continue;
      if (part.call_id.empty()) part.call_id = text::concat("call_", number, '_', index);
      fold_result(entry, index, turn.origins[index]);
    }
    return entry;
  }

  void fold_result(Entry& entry, size_t index, const Origin& origin) {
    Part& part = entry.message.parts[index];
    Result& result = entry.results[index];
    if (fold::find_marker(part.text)) {
      result.tokens_unfolded = origin.tokens_unfolded;
      ++(origin.tokens_unfolded ? outcome.caveats.folded_and_sized
                                : outcome.caveats.folded_unsized);
      return;
    }
    const bool saved = is_saved_output(origin.saved_file);
    if (origin.cut && !saved) ++outcome.caveats.cut_and_lost;
    Folded folded = engine_->fold({.conversation = kConversation,
                                   .call_id = part.call_id,
                                   .tool = part.tool,
                                   .arguments = part.arguments,
                                   .text = part.text,
                                   .user_request = user_request_,
                                   .exit_code = part.exit_code,
                                   .is_error = part.is_error,
                                   .saved_file = saved ? origin.saved_file : ""});
    if (!folded.view) return;
    result.tokens_unfolded = folded.tokens_before;
    result.unfolded = std::exchange(part.text, std::move(*folded.view));
    count_fold(entry, index, folded.strategy, folded.tokens_before, folded.tokens_after);
  }

  store::Figures& figures_of(const Entry& entry, size_t index) {
    const std::string& tool = entry.message.parts[index].tool;
    return outcome
        .counts[{.tool = calls::is_own_tool(tool) ? std::string(engine::kOwnSource) : tool,
                 .strategy = entry.results[index].strategy}];
  }

  void count_fold(Entry& entry, size_t index, std::string_view strategy, size_t before,
                  size_t after) {
    const Part& part = entry.message.parts[index];
    entry.results[index].strategy = strategy;
    entry.results[index].tokens_after = after;
    figures_of(entry, index) += engine::fold_figures(before, after);
    keep_if_large(outcome.largest_folds,
                  {part.tool, calls::describe_call(part.tool, part.arguments, "/").subject,
                   std::string(strategy), before, after, entry.original(index), entry.sent(index)});
  }

  const Settings& settings_;
  std::unique_ptr<Engine> engine_;
  engine::Tariff tariff_;
  Context context_;
  std::string user_request_;
  size_t retrievals_ = 0;
};

}  // namespace

Outcome replay(Recording recording, const Settings& settings) {
  Run run(recording, settings);
  run.outcome.format = recording.format;
  run.outcome.caveats.fixed_histories = recording.fixed_history && !settings.arrival_only ? 1 : 0;
  for (size_t turn = 0; turn < recording.turns.size(); ++turn)
    run.play(turn, std::move(recording.turns[turn]));
  return std::move(run.outcome);
}

void keep_if_large(std::vector<Fold>& largest, Fold fold) {
  const auto saving = [](const Fold& one) {
    return one.tokens_before - std::min(one.tokens_before, one.tokens_after);
  };
  const auto place = std::ranges::upper_bound(largest, saving(fold), std::greater(), saving);
  const std::string strategy = fold.strategy;
  largest.insert(place, std::move(fold));
  ptrdiff_t alike = 0;
  std::erase_if(largest, [&](const Fold& one) {
    return one.strategy == strategy && ++alike > kFoldsKeptOfAStrategy;
  });
  if (largest.size() > kFoldsKept) largest.pop_back();
}

}  // namespace ctxfold::replay
