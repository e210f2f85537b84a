#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <future>
#include <tuple>

#include "calls/call.h"
#include "calls/remarks.h"
#include "config/policy.h"
#include "engine/conversations/ledger.h"
#include "engine/state.h"
#include "fold/log/line_kind.h"
#include "models/request_meter.h"
#include "platform/clock.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "text/digest.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

constexpr std::array<std::string_view, 3> kStrengths{"conservative", "balanced", "aggressive"};
// From this size on, the original is hashed and packed on other threads while it is folded.
constexpr size_t kParallelBytes = size_t{1} << 20;

bool is_below(std::string_view text, const config::Policy& policy) {
  constexpr size_t kLongestCharacter = 4;
  if (text.size() >= kLongestCharacter * std::max(policy.minimum_chars, policy.floor_chars))
    return false;
  const size_t chars = text::count_characters(text);
  return chars < policy.floor_chars ||
         (chars < policy.minimum_chars && text::estimate_tokens(text) < policy.minimum_tokens);
}

// A failure short enough to read whole.
bool is_short_error(std::string_view text, bool failed) {
  constexpr size_t kShortBytes = 8000;
  if (text.size() > kShortBytes || failed) return text.size() <= kShortBytes;
  // A pipe hides the exit status, but not the runner's own verdict or a stack trace.
  constexpr size_t kLastLines = 12;
  const text::Lines lines(text);
  for (size_t i = lines.size() - std::min(lines.size(), kLastLines); i < lines.size(); ++i) {
    const fold::LineTraits traits = fold::classify_line(lines[i]);
    const bool fails =
        traits.kind == fold::LineKind::kTotal && traits.severity >= fold::Severity::kTrouble;
    if (fails || traits.kind == fold::LineKind::kFrame) return true;
  }
  return false;
}

// One output on its way.
struct Job {
  State& state;
  const ToolOutput& output;
  const config::Options& options = state.options;
  const hosts::Host& host = hosts::find_host(state.setup.host);
  calls::Call call = calls::describe_call(output.tool, output.arguments, state.setup.worktree,
                                          {output.text, output.is_error, output.exit_code});
  calls::Protection protection = calls::protection_of(call, output.text);
  config::Policy policy = policy_for(options, output.tool, call);
  std::string_view shown = output.text;  // what the host alone would send
  std::string_view original;             // what is stored
  std::string_view body;                 // the start of that, which is folded
  std::string remark;                    // what the host wrote after the output
  bool is_cut = false;
  std::string cut_text;
  std::string saved_text;
  std::string selection;

  bool failed() const { return output.is_error || output.exit_code.value_or(0) != 0; }

  // Tells the tool's output from the host's words around it, once `original` is known.
  void take_apart() {
    const std::string_view text = output.text;
    size_t closing = text.size();
    if (original.data() != text.data()) {
      closing = calls::find_closing(text, original, host);
      is_cut = !text.starts_with(original);
      body = original;
    } else {
      const size_t end = text::find_appended_instructions(text);
      if (const size_t start = calls::find_closing(text.substr(0, end), host); start < end)
        closing = start;
      body = text.substr(0, closing);
    }
    if (const std::string_view said = text::trim_left(text.substr(closing)); !said.empty()) {
      const std::string_view before = text.substr(0, text.size() - said.size());
      remark = text::concat(before.ends_with("\n\n") ? "\n\n" : "\n", said);
    }
    if (output.cut_later) cut_text = host.cut.shown(text);
    if (output.cut_later && cut_text.size() != text.size()) {
      shown = cut_text;
      is_cut = true;
    }
  }

  // Another tool's marker cannot be checked, so its output is left alone.
  bool is_view() const {
    const std::optional<fold::Marker> marker = fold::find_marker(output.text);
    if (!marker || marker->hash.empty()) return marker.has_value();
    if (!state.store.exists()) return false;
    const auto last = state.store.read(&Store::last_view, marker->hash);
    Ledger ledger(output.conversation, state.store);
    return (last && last->starts_with(output.text.substr(0, marker->offset))) ||
           !ledger.original_behind(output.call_id, output.text).empty();
  }

  // Reads the whole output from the files in which its host saved it, or returns the reason not to.
  // The tool must be trusted, and each file a regular one inside an allowed root, also when links
  // are followed or swapped meanwhile.
  std::string_view read_saved_output() {
    if (!text::any_glob_matches(options.trusted_tools, output.tool)) return "source_denied";
    const auto read = [&](const std::string& name, std::string& text) -> std::string_view {
      const std::filesystem::path file = platform::resolve_path(name, state.setup.worktree);
      for (const std::filesystem::path& root : options.allowed_roots) {
        const auto error = platform::read_file_below(root, file, options.max_output_chars, text);
        if (!error) return "";
        if (error == std::errc::file_too_large) return "too_large";
      }
      return "source_denied";
    };
    if (!output.saved_file.empty()) return read(output.saved_file, saved_text);
    for (const ToolOutput::Piece& piece : output.saved_parts) {
      std::string text;
      const std::string_view refusal = piece.file.empty() ? "" : read(piece.file, text);
      if (!refusal.empty()) return refusal;
      saved_text += piece.file.empty() ? piece.text : text;
      if (saved_text.size() > kLargestOutput) return "too_large";
    }
    return "";
  }

  std::string_view reason_to_skip() {
    if (!options.enabled || !options.keep_originals || state.setup.replay_only) return "disabled";
    if (!output.can_retrieve) return "cannot_retrieve";
    if (options.excludes(output.provider)) return "disabled";
    if (policy.rule->preserve) return "preserved";
    if (output.is_error && !options.include_errors) return "tool_error";
    if (is_view()) return "already_folded";
    if (calls::runs_retrieval(call)) return "preserved";
    if (protection == calls::Protection::kAlways ||
        (!state.setup.guards_writes && calls::may_show_file(call, output.text)))
      return "exact_read";
    if (std::ranges::any_of(output.inner_calls,
                            [&](const ToolCall& inner) { return protects(state, inner); }))
      return "preserved";
    original = output.whole.empty() ? output.text : output.whole;
    if (!output.saved_file.empty() || !output.saved_parts.empty()) {
      if (const std::string_view refusal = read_saved_output(); !refusal.empty()) return refusal;
      original = saved_text;
    }
    if (original.size() > kLargestOutput) return "too_large";
    take_apart();
    if (original.size() > options.max_output_chars &&
        text::count_characters(original) > options.max_output_chars)
      return "too_large";
    if (original.size() < fold::fewest_bytes_worth_folding(policy.any_saving) ||
        is_below(original, policy)) {
      return protection == calls::Protection::kNone ? "too_small" : "exact_read";
    }
    const bool folds_errors = policy.rule->always || options.include_errors ||
                              options.profile == config::Profile::kLegacy;
    if (!folds_errors && is_short_error(original, failed())) return "short_error";
    state.store.close_if_moved();
    return state.store.is_folding(output.conversation) ? "" : "disabled";
  }

  fold::Outcome decide() {
    // The arguments go first, so that a long request cannot crowd out the path or pattern.
    const std::string words =
        text::concat(call.words, text::first_bytes(output.user_request, kUserRequestBytes));
    std::string_view sent = shown;
    if (sent.ends_with(remark)) sent.remove_suffix(remark.size());
    const fold::Gate gate{
        .host_tokens = is_cut ? std::optional(text::estimate_tokens(sent)) : std::nullopt,
        .any_saving = policy.any_saving,
        .allow_lossless = options.profile != config::Profile::kLegacy || output.lossless,
        .allow_lossy = options.profile != config::Profile::kLossless && !output.lossless,
        .data_only = protection == calls::Protection::kUnlessData};
    const fold::Request request{.query = text::Query(words),
                                .strength = policy.strength,
                                .settings = options.settings,
                                .command = call.command,
                                .failed = failed(),
                                .scorer = state.setup.scorer,
                                .purpose = calls::purpose_of(output.tool, call),
                                .asked_for_less = policy.chosen ||
                                                  policy.strength == fold::Strength::kAggressive ||
                                                  options.profile == config::Profile::kLegacy,
                                .host_text = is_cut ? std::optional(sent) : std::nullopt,
                                .host_cut = host.cut};
    return state.pipeline.fold(body, request, gate);
  }

  Folded fold_and_store() {
    const auto launch = original.size() >= kParallelBytes
                            ? std::launch::async | std::launch::deferred
                            : std::launch::deferred;
    auto name = std::async(launch, [&] { return text::name_from(text::digest(original)); });
    auto packed = std::async(launch, store::pack, original);
    fold::Outcome outcome = decide();
    const size_t remark_tokens = text::estimate_tokens(remark);
    outcome.tokens_before += remark_tokens;
    outcome.tokens_after += remark_tokens;
    selection = outcome.trace;

    Folded folded{.strategy = std::string(outcome.strategy),
                  .reason = std::string(outcome.reason),
                  .tokens_before = outcome.tokens_before,
                  .tokens_after = outcome.tokens_after};
    if (!outcome.folded()) return folded;
    const std::string hash = name.get();
    store::Entry entry{
        .hash = hash,
        .tool = output.tool,
        .strategy = folded.strategy,
        .reason = outcome.lossy ? "folded on arrival" : "folded on arrival, without loss",
        .tokens_before = outcome.tokens_before,
        .tokens_after = outcome.tokens_after,
        .view = outcome.view(hash, options.marker_style) + remark};
    apply_rule(*policy.rule, call, entry);
    // Behind a longer remark than hosts write, the engine would not know its own view again.
    if (!fold::find_marker(entry.view)) return {.reason = "unsafe_view"};
    const std::string content = packed.get();
    state.store.atomically([&] {
      Ledger(output.conversation, state.store).record_view(output.call_id, entry.view, hash);
      state.store.write(&Store::put, output.conversation, entry, original.size(), content);
    });
    folded.hash = hash;
    folded.view = std::move(entry.view);
    return folded;
  }

  std::string trace(const Folded& folded) const {
    boost::json::object trace{{"event", "fold"},
                              {"time", platform::system_time()},
                              {"conversation", output.conversation},
                              {"call", output.call_id},
                              {"tool", output.tool},
                              {"rule", folded.rule},
                              {"strength", kStrengths.at(static_cast<size_t>(policy.strength))},
                              {"thresholdTokens", policy.minimum_tokens},
                              {"thresholdChars", policy.minimum_chars},
                              {"reason", folded.reason},
                              {"strategy", folded.strategy},
                              {"hash", folded.hash},
                              {"tokensBefore", folded.tokens_before},
                              {"tokensAfter", folded.tokens_after}};
    if (options.debug.detailed) {
      trace["bytes"] = original.size();
      trace["savedFile"] = output.saved_file;
      trace["selection"] = selection;
    }
    const config::Debug& debug = options.debug;
    std::string json = serialize(trace);
    if (debug.to_file) {  // one that cannot be written loses the trace and nothing else
      std::error_code error;
      std::filesystem::create_directories(debug.path.parent_path(), error);
      std::ignore =
          platform::write_private_file(debug.path, json + '\n', platform::Writing::kAppend);
    }
    return debug.to_metadata ? json : "";
  }
};

}  // namespace

Folded fold_uncounted(State& state, const ToolOutput& output) {
  Job job{state, output};
  if (!output.strength.empty()) {
    const auto* named = std::ranges::find(kStrengths, output.strength);
    if (named == kStrengths.end())
      throw Error("strength must be one of conservative, balanced, aggressive");
    job.policy.strength = static_cast<fold::Strength>(named - kStrengths.begin());
  }
  const std::string_view skip = job.reason_to_skip();
  Folded folded = skip.empty() ? job.fold_and_store() : Folded{.reason = std::string(skip)};
  folded.rule = job.policy.rule->id;
  if (state.options.debug.enabled) {
    folded.trace = job.trace(folded);
  } else if (skip == "preserved") {
    folded.always_preserved = config::always_preserved(state.options, output.tool);
  }
  return folded;
}

Folded fold_output(State& state, const ToolOutput& output) {
  Folded folded = fold_uncounted(state, output);
  if (folded.view) {
    state.telemetry.add(output.conversation,
                        models::fold_figures(folded.tokens_before, folded.tokens_after),
                        output.tool, folded.strategy);
  } else if (folded.reason == "strategy_error") {
    state.telemetry.add(output.conversation, {.errors = 1});
  } else {
    state.telemetry.note(output.conversation,
                         [&](Activity& activity) { ++activity.skipped[folded.reason]; });
  }
  return folded;
}

bool protects(const State& state, const ToolCall& given) {
  if (!state.options.enabled || !state.options.keep_originals || state.setup.replay_only)
    return true;
  const calls::Call call =
      calls::describe_call(given.tool, given.arguments, state.setup.worktree, {});
  return policy_for(state.options, given.tool, call).rule->preserve ||
         calls::runs_retrieval(call) || calls::protection_of(call, "") != calls::Protection::kNone;
}

}  // namespace ctxfold::engine
