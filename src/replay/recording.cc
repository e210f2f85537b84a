#include "replay/recording.h"

#include <algorithm>
#include <utility>

namespace ctxfold::replay {

size_t Recorder::add_turn(Message::Role role, int64_t at_ms) {
  Turn& turn = recording.turns.emplace_back();
  turn.message = {.role = role, .started_ms = at_ms, .ended_ms = at_ms};
  if (std::exchange(context_changed_, false)) turn.context = context_;
  turn.edits = std::exchange(edits_, {});
  return context_.emplace_back(recording.turns.size() - 1);
}

size_t Recorder::add_user_turn(std::string text, int64_t at_ms) {
  const size_t turn = add_turn(Message::Role::kUser, at_ms);
  recording.turns[turn].message.parts.push_back({.text = std::move(text)});
  return turn;
}

size_t Recorder::add_step(int64_t at_ms) { return add_turn(Message::Role::kAssistant, at_ms); }

void Recorder::add_text(size_t turn, Part::Type type, std::string_view text) {
  if (!text.empty())
    recording.turns[turn].message.parts.push_back({.type = type, .text = std::string(text)});
}

void Recorder::add_parts(size_t turn, std::vector<Part> parts) {
  std::vector<Part>& kept = recording.turns[turn].message.parts;
  for (Part& part : parts) {
    if (part.type == Part::Type::kTool) calls_[part.call_id] = {turn, kept.size()};
    kept.push_back(std::move(part));
  }
}

Place Recorder::add_call(size_t turn, std::string_view id, std::string_view tool,
                         std::string arguments) {
  std::vector<Part>& parts = recording.turns[turn].message.parts;
  parts.push_back({.type = Part::Type::kTool,
                   .call_id = std::string(id),
                   .tool = std::string(tool),
                   .arguments = std::move(arguments)});
  return calls_[std::string(id)] = {turn, parts.size() - 1};
}

std::optional<Place> Recorder::find_call(std::string_view id) const {
  const auto found = calls_.find(std::string(id));
  return found == calls_.end() ? std::nullopt : std::optional(found->second);
}

Part& Recorder::set_result(Place place, std::string text, int64_t at_ms) {
  Message& step = recording.turns[place.turn].message;
  step.ended_ms = std::max(step.ended_ms, at_ms);
  step.parts[place.part].text = std::move(text);
  return step.parts[place.part];
}

void Recorder::set_context(std::vector<size_t> turns) {
  context_ = std::move(turns);
  context_changed_ = true;
}

}  // namespace ctxfold::replay
