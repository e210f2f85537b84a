#include "replay/planning.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace ctxfold::replay {
namespace {

Plan plan_and_tidy(Engine& engine, History history) {
  Plan plan = engine.plan(std::move(history));
  if (!plan.warning.empty()) throw Error(plan.warning);
  engine.settle();
  return plan;
}

// Claude Code's adapter plans each result as it arrives. It cannot yet be sure that the step's
// earlier ones will be sent, so it gives those as cleared.
void plan_each_arrival(Engine& engine, const History& news) {
  const auto step = std::ranges::find(news.messages, Message::Role::kAssistant, &Message::role);
  if (step == news.messages.end() ||
      std::ranges::count(step->parts, Part::Type::kTool, &Part::type) < 2)
    return;
  History partial = news;
  partial.messages.resize(static_cast<size_t>(step - news.messages.begin()) + 1);
  std::vector<Part>& parts = partial.messages.back().parts;
  parts.clear();
  for (const Part& part : step->parts) {
    if (parts.emplace_back(part).type != Part::Type::kTool) continue;
    plan_and_tidy(engine, partial);
    parts.back().cleared = true;
  }
}

}  // namespace

void plan_as_adapter(Engine& engine, Context& context, const Model& model, HostReach reach) {
  for (const bool all : {false, true}) {
    History history = context.take_news(all);
    history.conversation = kConversation;
    history.model = model;
    history.arrival_only = reach == HostReach::kArrivals;
    if (history.arrival_only && !all) plan_each_arrival(engine, history);
    const Plan plan = plan_and_tidy(engine, std::move(history));
    for (const Replacement& replacement : plan.replacements) context.apply(replacement);
    if (!plan.out_of_sync) return;
  }
}

}  // namespace ctxfold::replay
