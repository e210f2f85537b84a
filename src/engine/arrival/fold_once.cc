// For a caller that keeps its outputs unfolded. The ledger has what became of each as it arrived,
// found by the output alone, so that it holds when the caller drops earlier messages.
#include <boost/json/serialize.hpp>
#include <utility>

#include "calls/call.h"
#include "config/policy.h"
#include "engine/state.h"
#include "text/digest.h"
#include "text/tokens.h"

namespace ctxfold::engine {
namespace {

std::string key_of(const ToolOutput& output) {
  return text::digest_of_fields(
      {output.lossless ? "lossless arrival" : "arrival", output.call_id, output.tool,
       output.arguments, output.is_error || output.exit_code.value_or(0) != 0 ? "error" : "",
       output.user_request, output.text});
}

void record_fold(State& state, const ToolOutput& output, const std::string& key,
                 const Folded& folded) {
  Ledger ledger(output.conversation, state.store);
  if (!folded.view) return ledger.write_bytes(key, "");
  ledger.write_bytes(key, serialize(boost::json::object{{"view", *folded.view},
                                                        {"hash", folded.hash},
                                                        {"strategy", folded.strategy},
                                                        {"rule", folded.rule}}));
}

// Damaged bytes read as an output that went unchanged. A view has been sent, so it goes out again
// even if its original is gone and cannot be stored again.
std::optional<Folded> recall_fold(State& state, const ToolOutput& output, const std::string& key) {
  const std::optional<std::string> bytes = Ledger(output.conversation, state.store).read_bytes(key);
  if (!bytes) return std::nullopt;
  Folded folded;
  if (bytes->empty()) return folded;
  ignoring_failure([&] {
    const text::Json stored = parse_exactly(*bytes);
    const auto member = [&](const char* name) { return std::string(stored.at(name).as_string()); };
    folded = {member("view"), member("hash"), member("strategy"), member("rule")};
    if (state.store.write(&Store::hold, output.conversation, folded.hash)) return;
    store::Entry entry{.hash = folded.hash,
                       .tool = output.tool,
                       .strategy = folded.strategy,
                       .reason = "folded on arrival",
                       .tokens_before = text::estimate_tokens(output.text),
                       .tokens_after = text::estimate_tokens(*folded.view),
                       .view = *folded.view};
    const calls::Call call =
        calls::describe_call(output.tool, output.arguments, state.setup.worktree, {});
    apply_rule(*policy_for(state.options, output.tool, call).rule, call, entry);
    state.store.write(&Store::put_text, output.conversation, entry, output.text);
  });
  return folded;
}

}  // namespace

Plan fold_arrivals(State& state, History& history, std::chrono::steady_clock::time_point deadline) {
  Plan plan;
  size_t results = 0;
  for (size_t message = 0; message < history.messages.size(); ++message) {
    std::vector<Part>& parts = history.messages[message].parts;
    for (size_t position = 0; position < parts.size(); ++position) {
      Part& part = parts[position];
      if (!part.fold_with_request) continue;
      if (results++ == 0) state.store.write(&Store::touch, history.conversation);
      ToolOutput output = ToolOutput::of(part, history.conversation,
                                         *std::exchange(part.fold_with_request, std::nullopt));
      output.lossless = history.lossless;
      output.can_retrieve = history.can_retrieve;
      const std::string key = key_of(output);
      if (output.arguments == "{}") output.arguments = calls::kUnseenArguments;
      std::optional<Folded> folded = recall_fold(state, output, key);
      if (folded) {
        plan.replayed_results = results;
      } else {
        if (std::chrono::steady_clock::now() >= deadline) return {.unfinished = true};
        try {
          folded = fold_output(state, output);
        } catch (const store::StoreFull& full) {
          folded.emplace();
          plan.warning = full.what();
        }
        record_fold(state, output, key, *folded);
      }
      if (!folded->view) continue;
      part.text = *folded->view;
      plan.replacements.push_back(
          {message, position, std::move(folded->view), "", folded->hash, folded->strategy});
    }
  }
  return plan;
}

}  // namespace ctxfold::engine

ctxfold::Folded ctxfold::Engine::fold_once(const ToolOutput& output, Sent sent) {
  if (!state_->options.enabled || output.text.size() < describe().fewest_bytes) return {};
  const std::string key = engine::key_of(output);
  auto known = state_->store.exists() ? engine::recall_fold(*state_, output, key) : std::nullopt;
  if (known && known->view && sent == Sent::kUnchanged) {
    engine::record_fold(*state_, output, key, known.emplace());  // the view never reached the host
  } else if (!known && sent == Sent::kNotYet) {
    known = fold(output);
    if (known->view) engine::record_fold(*state_, output, key, *known);
  }
  return std::move(known).value_or(Folded());
}
