#include "replay/context.h"

#include <algorithm>

#include "ctxfold/archive.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

// As much as a retrieval returns by default. A query often returns less, so this errs against us.
constexpr size_t kRetrievedBytes = 12'000;
constexpr size_t kShortestReadAgain = 1000;  // bytes

Part retrieval(std::string_view text, std::string_view hash) {
  return {.type = Part::Type::kTool,
          .text = std::string(text),
          .tool = "headroom_retrieve",
          .arguments = text::concat(R"({"hash":")", hash, "\"}")};
}

}  // namespace

const std::string& Entry::original(size_t part) const {
  return results[part].unfolded ? *results[part].unfolded : message.parts[part].text;
}

const std::string& Entry::sent(size_t part) const {
  return results[part].planned ? *results[part].planned : message.parts[part].text;
}

Context::Context(size_t turns, std::string directory, const hosts::Host& host,
                 models::Side really_sent)
    : entries_(turns),
      added_before_(turns),
      host_(host),
      directory_(std::move(directory)),
      meter_(really_sent) {
  show_all();
}

size_t Context::shift() const {
  return compaction_ && host_.compaction == History::Compacting::kStored ? first_kept() - 1 : 0;
}

void Context::show(size_t position) {
  const size_t number = order_[position];
  const Entry& entry = entries_[number];
  for (size_t index = 0; index < entry.results.size(); ++index) {
    const Part& part = entry.message.parts[index];
    const bool is_call = part.type == Part::Type::kTool;
    if (position < first_kept()) {
      // Reasoning cannot be retrieved, and the host alone would not have made ctxfold's calls.
      if (part.type == Part::Type::kReasoning || number >= added_before_.size()) continue;
      if (is_call) hindsight_.hide({number, index}, text_of_arguments(part.arguments), true);
      hindsight_.hide({number, index}, entry.original(index));
      continue;
    }
    if (is_call) hindsight_.show(text_of_arguments(part.arguments));
    hindsight_.show(entry.sent(index));
    if (entry.results[index].unfolded || entry.results[index].planned)
      hindsight_.hide({number, index}, entry.original(index));
  }
}

void Context::show_all() {
  hindsight_ = {};
  hindsight_.show(directory_);
  if (compaction_) hindsight_.show(compaction_->record);
  for (size_t position = 0; position < order_.size(); ++position) show(position);
}

void Context::append(size_t turn, Entry entry) {
  entries_[turn] = std::move(entry);
  order_.push_back(turn);
  show(order_.size() - 1);
}

void Context::add_before(size_t turn, Entry entry) {
  const size_t number = added_before_[turn].emplace_back(entries_.size());
  for (size_t index = 0; Part& call : entry.message.parts)
    call.call_id = text::concat("retrieval_", number, '_', index++);
  entries_.emplace_back();
  append(number, std::move(entry));
}

void Context::edit(const HostEdit& edit) {
  Part& part = entries_[edit.place.turn].message.parts[edit.place.part];
  Result& result = entries_[edit.place.turn].results[edit.place.part];
  // A host shortens only what is long, which a view may no longer be.
  if (edit.text && result.unfolded && part.text.size() <= edit.text->size()) {
    result.unfolded = edit.text;
    result.tokens_unfolded = text::estimate_tokens(*edit.text);
  } else {
    part.text = edit.text.value_or("");
    part.cleared = !edit.text;
    result = {};
  }
  const auto position = std::ranges::find(order_, edit.place.turn) - order_.begin();
  known_ = std::min(known_, static_cast<size_t>(position));
}

void Context::follow_host(const Turn& turn) {
  if (!turn.context && turn.edits.empty()) return;
  if (turn.context) {
    std::vector<size_t> order;
    for (const size_t kept : *turn.context) {
      order.insert(order.end(), added_before_[kept].begin(), added_before_[kept].end());
      order.push_back(kept);
    }
    const auto same = std::ranges::mismatch(order, order_).in1 - order.begin();
    known_ = std::min(known_, static_cast<size_t>(same));
    planned_ = std::min(planned_, known_);
    order_ = std::move(order);
    if (compaction_ && known_ < compaction_->reasoning_from) {
      known_ = 0;
      set_compaction({});
    }
  }
  for (const HostEdit& change : turn.edits) edit(change);
  show_all();
}

Message Context::as_held(size_t position) const {
  const Entry& entry = entries_[order_[position]];
  Message message = entry.message;
  const bool was_kept = compaction_ && host_.compaction == History::Compacting::kStored &&
                        position < compaction_->reasoning_from;
  if (was_kept) message.usage = {};
  for (size_t index = 0; index < message.parts.size(); ++index) {
    Part& part = message.parts[index];
    if (was_kept && part.type == Part::Type::kReasoning) part = {};
    part.stored = part.type == Part::Type::kTool && position < planned_;
    if (part.stored) part.text = entry.sent(index);
  }
  return message;
}

History Context::take_changes(bool all) {
  models::SizedHistory& sized = meter_.history();
  sized.truncate(known_);
  for (size_t position = known_; position < order_.size(); ++position) {
    const Entry& entry = entries_[order_[position]];
    sized.append(entry.message, [&](const Part& part) {
      return entry.results[static_cast<size_t>(&part - entry.message.parts.data())].tokens_unfolded;
    });
    for (size_t part = 0; part < entry.results.size(); ++part) {
      const Result& result = entry.results[part];
      if (result.planned)
        sized.replace({position, part, result.planned, {}, {}, {}, result.has_pointers});
    }
  }
  const size_t first = all || known_ <= shift() ? 0 : known_;
  known_ = order_.size();

  History history{.kept = first == 0 ? 0 : first - shift()};
  const bool begins_with_record =
      first == 0 && compaction_ && host_.compaction == History::Compacting::kStored;
  if (begins_with_record) history.messages.push_back({.parts = {{.text = compaction_->record}}});
  for (size_t position = begins_with_record ? first_kept() : first; position < order_.size();
       ++position) {
    history.messages.push_back(as_held(position));
    // The plan names every replacement that still stands in these messages.
    const std::vector<Result>& results = entries_[order_[position]].results;
    for (size_t part = 0; position >= planned_ && part < results.size(); ++part) {
      if (results[part].planned) replace(position, {.part = part});
    }
  }
  return history;
}

void Context::replace(size_t position, const Replacement& replacement) {
  if (position < first_kept()) return;
  const size_t number = order_.at(position);
  Entry& entry = entries_[number];
  const size_t part = replacement.part;
  hindsight_.withdraw(entry.sent(part));
  entry.results[part].planned = replacement.text;
  entry.results[part].has_pointers = replacement.has_pointers;
  hindsight_.show(entry.sent(part));
  if (replacement.text) hindsight_.hide({number, part}, entry.original(part));
  meter_.history().replace(
      {position, part, replacement.text, {}, {}, {}, replacement.has_pointers});
}

void Context::set_compaction(std::optional<Compaction> compaction) {
  compaction_ = std::move(compaction);
  std::optional<Compaction> sent = compaction_;
  if (sent && host_.keeps_reasoning) sent->reasoning_from = sent->first_kept;
  meter_.history().set_compaction(sent ? &*sent : nullptr);
  read_again_.clear();
  for (size_t position = 0; position < first_kept(); ++position) {
    for (Result& result : entries_[order_[position]].results) result.strategy = kRecordStrategy;
  }
  show_all();
}

void Context::apply(const Plan& plan, bool had_all) {
  const size_t moved = shift();
  for (const Replacement& replacement : plan.replacements) {
    if (replacement.message + moved >= planned_) replace(replacement.message + moved, replacement);
  }
  if (host_.reach == Reach::kArrivals) planned_ = order_.size();
  std::optional<Compaction> compaction = plan.compaction;
  if (host_.compaction == History::Compacting::kEachRequest) {
    const auto text = [](const auto& one) { return one ? std::string_view(one->record) : ""; };
    if (had_all && text(compaction) != text(compaction_)) set_compaction(std::move(compaction));
  } else if (compaction) {
    compaction->first_kept += moved;
    compaction->reasoning_from += moved;
    set_compaction(std::move(compaction));
    // No pointer may lead into the record.
    for (size_t position = first_kept(); position < order_.size(); ++position) {
      const std::vector<Result>& results = entries_[order_[position]].results;
      for (size_t part = 0; part < results.size(); ++part) {
        if (results[part].has_pointers) replace(position, {.part = part});
      }
    }
  }
}

std::vector<Part> Context::retrievals_for(
    const Message& step, const std::function<void(Place, std::string_view)>& count) {
  std::vector<Part> added;
  for (const Need need : needs_of(step)) {
    const std::optional<Hindsight::Hiding> hidden = hindsight_.find_hidden(need);
    if (!hidden) continue;
    const auto [number, part] = hidden->result;
    const Entry& source = entries_[number];
    const std::string_view whole =
        hidden->is_input ? source.message.parts[part].arguments : source.original(part);
    const std::string_view around = text::first_bytes(
        text::last_bytes(whole, whole.size() - hidden->offset + kRetrievedBytes / 2),
        kRetrievedBytes);
    added.push_back(retrieval(around, marked_hash(source.sent(part))));
    count(hidden->result, around);
    hindsight_.show(around);  // it may meet the next needs too
    if (hidden->is_input) hindsight_.show(text_of_arguments(whole));
  }
  for (const Part& call : added) hindsight_.withdraw(call.text);
  return added;
}

std::vector<Part> Context::read_again(double tokens) {
  std::vector<Part> added;
  tokens /= meter_.history().scale();
  for (size_t position = first_kept(); position-- > 0 && tokens > 0;) {
    const size_t number = order_[position];
    const Entry& entry = entries_[number];
    for (size_t part = 0; part < entry.results.size() && tokens > 0; ++part) {
      if (entry.message.parts[part].type != Part::Type::kTool ||
          entry.original(part).size() < kShortestReadAgain ||
          !read_again_.emplace(number, part).second)
        continue;
      const std::string_view whole = entry.original(part);
      const auto size = real(text::estimate_tokens(whole));
      const double bytes = std::min(1.0, tokens / size) * real(whole.size());
      added.push_back(retrieval(text::first_bytes(whole, static_cast<size_t>(bytes) + 1), ""));
      tokens -= size;
    }
  }
  return added;
}

}  // namespace ctxfold::replay
