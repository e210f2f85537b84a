#include "replay/replay.h"

#include <algorithm>
#include <filesystem>

#include "calls/call.h"
#include "ctxfold/archive.h"
#include "models/meter.h"
#include "models/request_meter.h"
#include "platform/folders.h"
#include "replay/context.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::replay {
namespace {

using models::kWith, models::kWithout, report::Fold;

constexpr Caveat kNoModel{"conversation",
                          "named no model. Where no flag says otherwise, that assumes $3 a million "
                          "input tokens and Anthropic's five-minute cache."};
constexpr Caveat kUnguarded{
    "conversation", "ran in a host where file reads stay whole until you trust ctxfold's hook."};
constexpr Caveat kNoSubagents{"conversation",
                              "had subagents whose transcripts are missing, and so not counted."};
constexpr Caveat kCutAndLost{
    "result",
    "had been cut by the host, with no whole copy at hand: both sides start from the cut text."};

// The engine writes no file, and will say how it would keep the cache warm.
constexpr const char* kTrialOptions =
    R"({"storage": {"kind": "memory"}, "debug": false, "keepCacheWarm": true})";

constexpr size_t kFoldsKept = 12;
constexpr ptrdiff_t kFoldsKeptOfAStrategy = 5;

// Whether a file that a recording names is an output that the host saved, and still there. No other
// is read: a recording may come from anyone.
bool is_saved_output(const std::filesystem::path& named, const hosts::Host& host) {
  std::error_code error;
  const std::filesystem::path file = named.empty() ? named : platform::real_path(named);
  return std::filesystem::is_regular_file(file, error) && host.spill_folders != nullptr &&
         (host.recordings == nullptr ||
          text::glob_matches(host.recordings->saved_outputs, file.generic_string())) &&
         std::ranges::any_of(host.spill_folders(), [&](const std::filesystem::path& folder) {
           return platform::is_inside(file, folder);
         });
}

bool knows_sizes_of_views(const Recording& recording) {
  return std::ranges::all_of(recording.turns, [](const Turn& turn) {
    for (size_t index = 0; const Part& part : turn.message.parts) {
      const auto origin = turn.origins.find(index++);
      const bool is_sized = origin != turn.origins.end() && origin->second.tokens_unfolded;
      if (part.type == Part::Type::kTool && !is_sized && !marked_hash(part.text).empty())
        return false;
    }
    return true;
  });
}

// What the provider would have reported for the request with ctxfold.
Usage usage_with_ctxfold(const models::MeteredRequest& request, const Usage& last_reported,
                         const models::Prices& prices) {
  const models::Charge& charge = request.charge[kWith];
  const auto missed = static_cast<size_t>(charge.tokens - charge.cached_tokens);
  const bool writes =
      models::input_tokens(last_reported) > 0 ? last_reported.cache_write > 0 : prices.write > 1;
  const size_t written = writes ? missed - std::min(missed, request.reported.input) : 0;
  return {missed - written, static_cast<size_t>(charge.cached_tokens), written,
          request.reported.output, last_reported.cache_write_long > 0 ? written : 0};
}

class Run {
 public:
  Run(const Recording& recording, const Settings& settings)
      : recording_(recording),
        settings_(settings),
        reach_(recording.ran_with_ctxfold && !knows_sizes_of_views(recording)
                   ? Reach::kNothing
                   : recording.host->reach),
        was_folded_(recording.ran_with_ctxfold && reach_ != Reach::kNothing),
        engine_({.options = settings.options,
                 .worktree = recording.directory,
                 .host = std::string(recording.host->name),
                 .use_environment = settings.use_environment,
                 .overrides = kTrialOptions,
                 .guards_writes = recording.host->guards_writes()}),
        context_(recording.turns.size(), recording.directory, *recording.host,
                 was_folded_ ? kWith : kWithout) {}

  Outcome play() && {
    for (size_t number = 0; number < recording_.turns.size(); ++number)
      play_turn(number, recording_.turns[number]);
    for (const SideRequest& request : recording_.side_requests) {
      const Usage usage = usage_under(settings_, request.usage);
      if (models::input_tokens(usage) == 0) continue;
      const Counts counts = models::count_side_request(pricing(request.model).tariff, usage);
      add(request.model, counts);
      outcome_.requests.back().bill_with += total(counts).bill_with;
      outcome_.requests.back().bill_without += total(counts).bill_without;
    }
    if (recording_.ran_with_ctxfold)
      outcome_.saving = was_folded_ ? Saving::kHad : Saving::kUnknown;
    if (!recording_.host->guards_writes()) ++outcome_.caveats[kUnguarded];
    if (recording_.has_subagents_elsewhere) ++outcome_.caveats[kNoSubagents];
    outcome_.changes = std::move(advisor_).finish();
    return std::move(outcome_);
  }

 private:
  const Pricing& pricing(const std::string& model) {
    if (const auto known = pricings_.find(model); known != pricings_.end()) return known->second;
    Pricing& added = pricings_[model] = pricing_of(recording_, model, settings_, engine_);
    if (reach_ == Reach::kNothing) added.tariff.definition_tokens = 0;
    if (added.is_assumed) outcome_.caveats[kNoModel] = 1;
    return added;
  }

  void play_turn(size_t number, Turn turn) {
    context_.follow_host(turn);
    advisor_.follow(number);
    Message& message = turn.message;
    // These calls were really made, so they belong to both sides unless the saving is known too.
    for (Part& part : message.parts) {
      if (!was_folded_ && calls::is_own_tool(part.tool)) part.tool = models::kOwnSource;
    }
    if (message.role == Message::Role::kAssistant) play_step(number, message, turn.inherited);
    if (message.role == Message::Role::kUser &&
        !std::ranges::all_of(message.parts, &Part::injected)) {
      user_request_.clear();
      for (const Part& part : message.parts) user_request_ += part.text;
    }
    if (settings_.ignore_pauses) message.started_ms = message.ended_ms = 0;
    Entry entry(std::move(message));
    for (size_t index = 0; index < entry.results.size(); ++index) {
      Part& part = entry.message.parts[index];
      if (part.type != Part::Type::kTool) continue;
      if (part.call_id.empty()) part.call_id = text::concat("call_", number, '_', index);
      if (reach_ != Reach::kNothing) fold_result(entry, index, turn.origins[index]);
    }
    context_.append(number, std::move(entry));
  }

  // Makes the request that this step answers, and gives the step its usage with ctxfold.
  void play_step(size_t number, Message& step, bool is_inherited) {
    const bool paused =
        models::is_cold(pricing(step.model).tariff.prices, last_step_ms_, step.started_ms);
    step.usage = usage_under(settings_, step.usage, paused ? models::input_tokens(last_usage_) : 0);
    last_step_ms_ = step.started_ms;
    if (models::input_tokens(step.usage) > 0) last_usage_ = step.usage;
    if (settings_.ignore_pauses) step.started_ms = 0;
    if (is_inherited) return;
    step.usage = request(step);
    if (reach_ == Reach::kNothing || was_folded_) return;
    const int rereadings = has_compacted_ ? models::kReadAgainSteps : 0;
    for (int again = 0; again < rereadings; ++again)
      take_extra_turn(number, step, context_.read_again(models::kReadAgainTokens / rereadings));
    const auto count = [&](Place source, std::string_view text) {
      Figures& figures = figures_of(context_[source.turn], source.part);
      ++figures.retrievals;
      figures.retrieved_tokens += static_cast<int64_t>(text::estimate_tokens(text));
    };
    take_extra_turn(number, step, context_.retrievals_for(step, count));
  }

  // The request that `step` was to answer gets these calls instead, and the next one gets `step`.
  void take_extra_turn(size_t number, Message& step, std::vector<Part> calls) {
    if (calls.empty()) return;
    Message retrieving{step.role,       std::move(calls), step.started_ms,
                       step.started_ms, step.usage,       step.model};
    const size_t output = std::exchange(retrieving.usage.output, 0);
    context_.add_before(number, Entry(std::move(retrieving)));
    step.usage = request({.started_ms = step.started_ms, .model = step.model});
    step.usage.output = output;
  }

  Usage request(const Message& reply) {
    const Pricing& priced = pricing(reply.model);
    plan_history(priced.model);
    models::RequestMeter& meter = context_.meter();
    if (!meter.has_begun()) meter.resume(priced.tariff);
    const models::MeteredRequest metered = meter.settle(priced.tariff, reply.started_ms, reply);
    const Usage usage = usage_with_ctxfold(metered, last_usage_, priced.tariff.prices);
    advisor_.price_fixtures(metered, priced.tariff.prices, meter.history().scale());
    if (reply.started_ms > 0) advisor_.price_cache(metered, priced, usage, reply.started_ms);
    has_compacted_ = metered.compaction;
    for (const models::Change& change : metered.changes) {
      count_fold(context_[context_.entry_at(change.message)], change.part, change.strategy,
                 change.tokens_before, change.tokens_after);
    }
    add(reply.model, models::count_request(metered));
    outcome_.requests.push_back(models::record_of(metered));
    return usage;
  }

  // Plans the next request with the calls that the host's adapter would make, and applies the plan.
  void plan_history(const Model& model) {
    bool may_compact = !was_folded_;
    for (bool all = false;; all = true) {
      History history = context_.take_changes(all);
      if (reach_ == Reach::kNothing || settings_.arrival_only) return;
      const bool had_all = history.kept == 0;
      history.conversation = kConversation;
      history.model = model;
      history.keeps_reasoning = recording_.host->keeps_reasoning;
      history.arrival_only = reach_ == Reach::kArrivals;
      // Such a host asks for a record only as a prompt comes.
      const bool host_stores = recording_.host->compaction == History::Compacting::kStored;
      const bool has_prompt =
          !history.messages.empty() && history.messages.back().role == Message::Role::kUser;
      if (may_compact && (has_prompt || !host_stores))
        history.compaction = recording_.host->compaction;
      const Plan plan = engine_.plan(std::move(history));
      if (!plan.warning.empty()) throw Error(plan.warning);
      engine_.settle();
      if (plan.out_of_sync && !had_all) continue;
      context_.apply(plan, had_all);
      if (!plan.compaction || !host_stores) return;
      // The request is planned on what the host then holds.
      may_compact = false;
    }
  }

  void add(const std::string& model, const Counts& counts) {
    for (const auto& [key, figures] : counts) outcome_.counts[key] += figures;
    outcome_.by_model[model] += total(counts);
  }

  void fold_result(Entry& entry, size_t index, const Origin& origin) {
    Part& part = entry.message.parts[index];
    Result& result = entry.results[index];
    if (was_folded_) {
      result.tokens_unfolded = origin.tokens_unfolded;
      return;
    }
    const bool saved = is_saved_output(origin.saved_file, *recording_.host);
    if (origin.cut && !saved) ++outcome_.caveats[kCutAndLost];
    if (origin.is_left_alone_unless_saved && !saved) return;
    ToolOutput output = ToolOutput::of(part, kConversation, user_request_);
    if (saved) output.saved_file = origin.saved_file;
    Folded folded = engine_.fold(output);
    if (!folded.view) return;
    result.tokens_unfolded = folded.tokens_before;
    result.unfolded = std::exchange(part.text, std::move(*folded.view));
    count_fold(entry, index, folded.strategy, folded.tokens_before, folded.tokens_after);
  }

  Figures& figures_of(const Entry& entry, size_t index) {
    const std::string& tool = entry.message.parts[index].tool;
    if (entry.results[index].strategy == kRecordStrategy)
      return outcome_.counts[{.strategy = kRecordStrategy}];
    return outcome_
        .counts[{.tool = calls::is_own_tool(tool) ? std::string(models::kOwnSource) : tool,
                 .strategy = entry.results[index].strategy}];
  }

  void count_fold(Entry& entry, size_t index, std::string_view strategy, size_t before,
                  size_t after) {
    const Part& part = entry.message.parts[index];
    entry.results[index].strategy = strategy;
    figures_of(entry, index) += models::fold_figures(before, after);
    keep_if_large(outcome_.largest_folds,
                  {part.tool, calls::describe_call(part.tool, part.arguments, "/").subject,
                   std::string(strategy), before, after, entry.original(index), entry.sent(index)});
  }

  const Recording& recording_;
  const Settings& settings_;
  Reach reach_;
  bool was_folded_;  // by ctxfold, whose saving the recording shows
  Engine engine_;
  std::map<std::string, Pricing> pricings_;
  Context context_;
  Advisor advisor_{recording_, engine_};
  std::string user_request_;
  bool has_compacted_ = false;  // in the last request
  Usage last_usage_;
  int64_t last_step_ms_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome replay(const Recording& recording, const Settings& settings) {
  return Run(recording, settings).play();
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
