#include "hosts/recording.h"

#include <algorithm>

#include "ctxfold/archive.h"
#include "ctxfold/ctxfold.h"
#include "platform/clock.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::hosts {
namespace {

// Enough to tell four prices apart, and from before a long context makes them rise.
constexpr size_t kCostsKept = 40;

uint64_t identity_of(const Usage& usage, int64_t at_ms) {
  if (at_ms == 0 || !is_billed(usage)) return 0;
  return text::quick_hash(
      text::concat(at_ms, ' ', usage.input, ' ', usage.cache_read, ' ', usage.cache_write));
}

}  // namespace

void Recorder::count_bytes(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kLargestRecording)
    throw Error("it holds a conversation larger than the limit of 512 MiB");
}

size_t Recorder::add_turn(Message::Role role, int64_t started_ms) {
  count_bytes(sizeof(Turn));
  Turn& turn = recording.turns.emplace_back();
  turn.message = {.role = role, .started_ms = started_ms, .ended_ms = std::max(started_ms, now_ms)};
  if (std::exchange(context_changed_, false)) turn.context = context_;
  turn.edits = std::exchange(edits_, {});
  return context_.emplace_back(recording.turns.size() - 1);
}

size_t Recorder::add_user_turn(std::string text, bool typed) {
  const size_t turn = add_turn(Message::Role::kUser, now_ms);
  add_parts(turn, {{.text = std::move(text), .injected = !typed}});
  return turn;
}

size_t Recorder::add_step(int64_t started_ms, const Usage& usage) {
  const size_t turn = add_turn(Message::Role::kAssistant, started_ms);
  recording.turns[turn].message.model = model_;
  set_usage(turn, usage);
  return turn;
}

void Recorder::add_parts(size_t turn, std::vector<Part> parts) {
  std::vector<Part>& kept = recording.turns[turn].message.parts;
  for (Part& part : parts) {
    count_bytes(sizeof(Part) + part.text.size() + part.arguments.size());
    if (part.type == Part::Type::kTool) calls_[part.call_id] = {turn, kept.size()};
    kept.push_back(std::move(part));
  }
}

void Recorder::add_block(size_t turn, const Json& block, bool is_signed) {
  const std::string_view type = string_of(block, "type");
  formats::Entry entry{.role = "assistant"};
  if (text::is_one_of(type, "toolCall tool-call")) {
    entry.call(string_of(block, "id"), string_of(block, "name"),
               arguments_in(member_of(block, "arguments")));
  } else if (text::is_one_of(type, "thinking reasoning")) {
    entry.reason(string_of(block, type == "thinking" ? type : "text"),
                 is_signed || formats::holds_seal(block));
  } else {
    entry.say(std::string(string_of(block, "text")));
  }
  add_parts(turn, std::move(entry.parts));
}

std::optional<Place> Recorder::find_call(std::string_view id) const {
  const auto found = calls_.find(std::string(id));
  return found == calls_.end() ? std::nullopt : std::optional(found->second);
}

Part& Recorder::set_result(Place place, std::string text, bool is_error) {
  count_bytes(text.size());
  Message& step = recording.turns[place.turn].message;
  step.ended_ms = std::max(step.ended_ms, now_ms);
  Part& result = step.parts[place.part];
  result.text = std::move(text);
  result.is_error = is_error;
  recording.host->read_exit_code(result);
  return result;
}

Model& Recorder::use_model(std::string_view provider, std::string_view id) {
  if (!id.empty()) model_ = id;
  Model& model = recording.models[model_].model;
  model.id = model_;
  if (!provider.empty()) model.provider = provider;
  return model;
}

void Recorder::set_usage(size_t step, const Usage& usage) {
  Turn& turn = recording.turns[step];
  turn.message.usage = usage;
  turn.identity = identity_of(usage, turn.message.started_ms);
}

void Recorder::add_side_request(const Usage& usage) {
  if (is_billed(usage))
    recording.side_requests.push_back({usage, model_, identity_of(usage, now_ms)});
}

void Recorder::add_cost(const Usage& usage, double dollars) {
  std::vector<RecordedCost>& costs = recording.models[model_].costs;
  if (dollars > 0 && costs.size() < kCostsKept) costs.push_back({usage, dollars});
}

void Recorder::mark_inherited() {
  for (Turn& turn : recording.turns) turn.inherited = true;
  recording.side_requests.clear();
}

void Recorder::set_context(std::vector<size_t> turns) {
  context_changed_ = context_changed_ || turns != context_;
  context_ = std::move(turns);
}

void Recorder::edit(HostEdit edit) {
  // A view was ctxfold's own decision, which a replay takes afresh.
  if (edit.text && !marked_hash(*edit.text).empty()) {
    recording.ran_with_ctxfold = true;
    return;
  }
  count_bytes(edit.text ? edit.text->size() : 0);
  edits_.push_back(std::move(edit));
}

int64_t time_of(const Json& object, std::string_view key) {
  return platform::parse_utc_time(std::string(string_of(object, key)))
      .value_or(number_of(object, key).value_or(0));
}

double dollars_of(const Json& object, std::string_view key) {
  const Json& value = member_of(object, key);
  return value.is_number() ? value.to_number<double>() : 0;
}

bool has_member(std::span<const Json> values, std::string_view key) {
  return std::ranges::any_of(values,
                             [&](const Json& value) { return !member_of(value, key).is_null(); });
}

bool offers_own_tools(std::span<const Json> tools) {
  return std::ranges::any_of(tools, [](const Json& tool) {
    return string_of(tool, "name").ends_with("headroom_retrieve");
  });
}

}  // namespace ctxfold::hosts
