#include "serve/codex_thread.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <chrono>
#include <span>
#include <tuple>

#include "hosts/codex/codex.h"
#include "serve/wire_shapes.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::serve {
namespace {

namespace json = boost::json;
using text::Json, text::member_of, text::string_of;

// Makes a whole request of what follows an item.
constexpr std::string_view kEarlierItems = R"({"input":[null)";

bool offers_retrieval(std::string_view tools) {
  return text::contains(tools, R"("headroom_retrieve")");
}

Json without_text(const Json& output) {
  if (!output.is_array()) return nullptr;
  json::array others;
  for (const Json& block : output.get_array()) {
    if (!formats::is_text_block(block, "")) others.push_back(block);
  }
  return others;
}

Json with_text(Json output, const std::string& said) {
  if (!output.is_array()) return json::string(said);
  json::array& blocks = output.get_array();
  blocks.insert(blocks.begin(), json::object{{"type", "input_text"}, {"text", said}});
  return output;
}

}  // namespace

// `body` is the request from `offset` on, which is 0 or the end of the last item that was read.
void CodexThread::read(std::string_view body, size_t offset) {
  const std::string whole = text::concat(offset > 0 ? kEarlierItems : "", body);
  const formats::JsonSpan root = formats::locate_json(whole, 3);
  const formats::JsonSpan* input = root.find("input");
  if (input == nullptr || whole[input->begin] != '[') throw Error("Codex's request has no input");
  if (const formats::JsonSpan* model = root.find("model"))
    model_ = formats::text_in(text::parse_or_null(model->in(whole)));
  if (const formats::JsonSpan* tools = root.find("tools"))
    can_retrieve_ = can_retrieve_ || offers_retrieval(tools->in(whole));
  const size_t shift = offset > 0 ? offset - kEarlierItems.size() : 0;
  for (const formats::JsonSpan& item : std::span(input->children).subspan(offset > 0 ? 1 : 0)) {
    const formats::JsonSpan* tools = item.find("tools");
    can_retrieve_ = can_retrieve_ || (tools != nullptr && offers_retrieval(tools->in(whole)));
    read_item(text::parse_or_null(item.in(whole)), item, shift);
  }
}

// The message that the last item belongs to.
Message& CodexThread::join_message(Message::Role role, bool continues) {
  if (!continues) {
    messages_.push_back({.role = role});
    first_items_.push_back(items_.size() - 1);
  }
  items_.back().message = messages_.size() - 1;
  known_messages_ = std::min(known_messages_, messages_.size() - 1);
  return messages_.back();
}

void CodexThread::read_item(const Json& value, const formats::JsonSpan& span, size_t shift) {
  const std::string_view type = string_of(value, "type");
  Item& item = items_.emplace_back(Item{span.begin + shift, span.end + shift});
  for (const char* key : {"call_id", "role", "type"}) {
    if (item.mark.empty()) item.mark = string_of(value, key);
  }
  item.is_reasoning = type == "reasoning";
  formats::Entry entry = formats::read_response_item(value);
  if (entry.role == "assistant") {
    Message& step = join_message(Message::Role::kAssistant, std::exchange(in_step_, true));
    for (Part& part : entry.parts) {
      hosts::codex::unwrap_script(part);
      if (part.type == Part::Type::kTool) {
        open_calls_[item.mark] = std::move(part);
      } else {
        step.parts.push_back(std::move(part));
      }
    }
    return;
  }
  // The provider runs some tools itself, within a step.
  in_step_ = in_step_ && (type.ends_with("_call") || type == "tool_search_output");
  if (!entry.results.empty()) add_result(value, std::move(entry.results[0].part), span, shift);
  if (entry.role != "user") return;
  Message& turn = join_message(Message::Role::kUser, false);
  turn.parts = hosts::codex::read_user_parts(value);
  for (const Part& part : turn.parts) {
    if (!part.injected && !part.text.empty())
      user_request_ = text::first_bytes(part.text, kUserRequestBytes);
  }
}

void CodexThread::add_result(const Json& value, Part part, const formats::JsonSpan& span,
                             size_t shift) {
  auto call = open_calls_.extract(part.call_id);
  const formats::JsonSpan* output = span.find("output");
  if (call.empty() || output == nullptr) return;
  part.tool = std::move(call.mapped().tool);
  part.arguments = std::move(call.mapped().arguments);
  Message& step =
      join_message(Message::Role::kAssistant, messages_.back().role == Message::Role::kAssistant);
  results_[{messages_.size() - 1, step.parts.size()}] = {
      .item = items_.size() - 1,
      .begin = output->begin + shift,
      .end = output->end + shift,
      .header = hosts::codex::take_header(part),
      .output = without_text(member_of(value, "output")),
      .user_request = user_request_};
  step.parts.push_back(std::move(part));
}

// Gives the steps their times and usage, which only the relay has seen.
void CodexThread::stamp(const text::Fields& request) {
  request.list("steps", [&](const text::Fields& step) {
    const auto first = std::ranges::lower_bound(first_items_, step.amount("items"));
    if (first == first_items_.end()) return false;
    Message& message = messages_[static_cast<size_t>(first - first_items_.begin())];
    if (message.role != Message::Role::kAssistant) return false;
    message.started_ms = step.milliseconds("startedMs");
    message.ended_ms = step.milliseconds("endedMs");
    message.model = step.string("model");
    if (const Json* usage = step.find("usage"))
      message.usage = formats::read_response_usage(*usage);
    return true;
  });
  if (!messages_.empty() && known_messages_ < messages_.size()) {
    Message& last = messages_.back();
    (last.role == Message::Role::kUser ? last.started_ms : last.ended_ms) =
        request.milliseconds("nowMs");
  }
}

// The number of messages if there is none.
size_t CodexThread::last_step() const {
  for (size_t step = messages_.size(); step-- > 0;) {
    if (messages_[step].role == Message::Role::kAssistant) return step;
  }
  return messages_.size();
}

// Goes on from the relay's record of the last request, which outranks the ledger.
void CodexThread::take_up(const text::Fields& sent) {
  sent_items_ = sent.amount("items");
  // After a rewind or a compaction, only what the model has answered is known to have gone out.
  if (sent_items_ > items_.size() ||
      (sent_items_ > 0 && items_[sent_items_ - 1].mark != sent.view("last"))) {
    const size_t step = last_step();
    sent_items_ = std::min(sent_items_, step < messages_.size() ? first_items_[step] : 0);
  }
  std::map<std::string_view, Result*> by_call;
  for (auto& [place, result] : results_) by_call[items_[result.item].mark] = &result;
  sent.list("outputs", [&](const text::Fields& output) {
    const auto found = by_call.find(output.view("callId"));
    if (found == by_call.end()) return false;
    Result& result = *found->second;
    result.planned.text = formats::text_in(text::parse_or_null(output.view("json")));
    result.planned.text->erase(0, result.header.size());
    result.planned.receipt = output.string("receipt");
    return true;
  });
  if (const auto made = sent.object("compaction")) {
    const Json record = text::parse_or_null(made->view("json"));
    compaction_ = {formats::text_in(member_of(record, "content")), made->amount("firstKept"),
                   made->amount("reasoningFrom")};
  }
}

// Puts each new result's view in its part, as a host that stores views does. False if time ran out.
bool CodexThread::fold_arrivals(Engine& engine, const History& history) {
  const auto start = std::chrono::steady_clock::now();
  const size_t unanswered = last_step();
  for (auto next = results_.lower_bound(next_arrival_); next != results_.end(); ++next) {
    auto& [place, result] = *next;
    Part& part = messages_[place.first].parts[place.second];
    next_arrival_ = {place.first, place.second + 1};
    if (hosts::codex::is_unknown_script(part)) continue;
    // What a record stands for was not in the last request.
    const bool is_recorded =
        result.item < sent_items_ && (!compaction_ || place.first >= compaction_->first_kept);
    const Sent sent = is_recorded && !result.planned.text       ? Sent::kUnchanged
                      : is_recorded || place.first < unanswered ? Sent::kSomehow
                                                                : Sent::kNotYet;
    ToolOutput output = ToolOutput::of(part, history.conversation, result.user_request);
    output.can_retrieve = history.can_retrieve;
    output.provider = history.model.provider;
    std::optional<std::string> view = engine.fold_once(output, sent).view;
    if (view == result.planned.text) result.planned = {};
    result.has_arrival_view = view.has_value();
    if (view) part.text = std::move(*view);
    if (history.time_limit_ms > 0 &&
        std::chrono::steady_clock::now() - start > std::chrono::milliseconds(history.time_limit_ms))
      return false;
  }
  return true;
}

Plan CodexThread::plan(Engine& engine, History history) {
  history.kept = known_messages_;
  history.messages.assign(messages_.begin() + static_cast<ptrdiff_t>(history.kept),
                          messages_.end());
  if (history.kept == 0 && sent_items_ > 0) {
    const auto unsent = std::ranges::lower_bound(first_items_, sent_items_);
    history.last_sent = {static_cast<size_t>(unsent - first_items_.begin()), {}, compaction_};
    for (const auto& [place, result] : results_) {
      if (!result.planned.text) continue;
      Replacement& sent = history.last_sent->replacements.emplace_back(result.planned);
      std::tie(sent.message, sent.part) = place;
    }
  }
  Plan plan = engine.plan(std::move(history));
  if (plan.out_of_sync) known_messages_ = 0;
  if (plan.out_of_sync || plan.unfinished) return plan;
  if (known_messages_ == 0) compaction_ = plan.compaction;
  for (auto next = results_.lower_bound({known_messages_, 0}); next != results_.end(); ++next)
    next->second.planned = {};
  for (Replacement& replacement : plan.replacements)
    results_.at({replacement.message, replacement.part}).planned = std::move(replacement);
  plan.replacements.clear();
  known_messages_ = messages_.size();
  sent_items_ = items_.size();
  return plan;
}

json::object CodexThread::edits() const {
  const size_t first_kept = compaction_ ? compaction_->first_kept : 0;
  json::array outputs;
  for (auto next = results_.lower_bound({first_kept, 0}); next != results_.end(); ++next) {
    const auto& [place, result] = *next;
    if (!result.planned.text && !result.has_arrival_view) continue;
    const Part& part = messages_[place.first].parts[place.second];
    const std::string said = result.header + result.planned.text.value_or(part.text);
    outputs.push_back(json::object{{"begin", result.begin},
                                   {"end", result.end},
                                   {"json", serialize(with_text(result.output, said))},
                                   {"callId", part.call_id},
                                   {"receipt", result.planned.receipt}});
  }
  json::object sent{{"items", items_.size()}, {"outputs", std::move(outputs)}};
  if (!items_.empty()) sent["last"] = items_.back().mark;
  if (!compaction_) return sent;
  json::array dropped;
  size_t folded = 0;
  for (size_t index = 0; index < items_.size(); ++index) {
    const Item& item = items_[index];
    if (!item.message ||
        *item.message >= (item.is_reasoning ? compaction_->reasoning_from : first_kept))
      continue;
    if (*item.message < first_kept) folded = dropped.size() + 1;
    // With the comma after it. The user's prompt always follows.
    dropped.push_back(json::array{index, item.mark, item.begin, items_.at(index + 1).begin});
  }
  const json::object record{{"type", "message"},
                            {"role", "user"},
                            {"content", with_text(json::array(), compaction_->record)}};
  sent["compaction"] = {{"json", serialize(record)},
                        {"dropped", std::move(dropped)},
                        {"folded", folded},
                        {"firstKept", first_kept},
                        {"reasoningFrom", compaction_->reasoning_from}};
  return sent;
}

json::object CodexThread::rewrite(Engine& engine, const text::Fields& request) {
  const size_t offset = request.amount("offset");
  if (offset == 0) *this = {};
  if (offset != (items_.empty() ? 0 : items_.back().end)) return {{"outOfSync", true}};
  read(request.view("body"), offset);
  if (const auto sent = request.object("sent")) take_up(*sent);
  stamp(request);

  auto history = wire::read<History>(request);
  history.can_retrieve = can_retrieve_;
  history.compaction = History::Compacting::kEachRequest;
  history.model.id = model_;
  Plan planned = fold_arrivals(engine, history) ? plan(engine, history) : Plan{.unfinished = true};
  if (planned.out_of_sync) planned = plan(engine, history);
  planned.compaction.reset();
  json::object reply = wire::write_plan(planned);
  reply["offset"] = items_.empty() ? 0 : items_.back().end;
  reply["model"] = model_;
  if (!planned.unfinished) reply["sent"] = edits();
  return reply;
}

}  // namespace ctxfold::serve
