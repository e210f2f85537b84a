#include "replay/retrievals.h"

#include "ctxfold/archive.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {

Retrievals retrievals_for(const Message& step, Context& context) {
  // As much as a retrieval returns by default. A query often returns less, so this errs against us.
  constexpr size_t kRetrievedBytes = 12'000;
  Retrievals added{{{.role = Message::Role::kAssistant,
                     .started_ms = step.started_ms,
                     .ended_ms = step.started_ms,
                     .model = step.model}}};
  std::vector<Part>& calls = added.step.message.parts;
  Hindsight& hindsight = context.hindsight();
  for (const Need need : needs_of(step)) {
    const std::optional<Hindsight::Hiding> hidden = hindsight.find_hidden(need);
    if (!hidden) continue;
    const auto [number, part] = added.sources.emplace_back(hidden->result);
    const std::string_view original = context[number].original(part);
    const std::string_view around = text::first_bytes(
        text::last_bytes(original, original.size() - hidden->offset + kRetrievedBytes / 2),
        kRetrievedBytes);
    calls.push_back({.type = Part::Type::kTool,
                     .text = std::string(around),
                     .call_id = text::concat("retrieval_", need),
                     .tool = "headroom_retrieve",
                     .arguments = text::concat(R"({"hash":")",
                                               marked_hash(context[number].sent(part)), "\"}")});
    hindsight.show(around);  // it may meet the next needs too
  }
  for (const Part& call : calls) hindsight.withdraw(call.text);
  added.step.results.resize(calls.size());
  return added;
}

}  // namespace ctxfold::replay
