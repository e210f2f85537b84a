#include "history/transcript.h"

#include <algorithm>

#include "text/digest.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

// The numbering is part of what is stored, and the same bytes may also be stored without it.
std::string digest_of_original(const Result& result, int64_t first_number) {
  return first_number == 1 ? text::digest(result.part.text)
                           : text::digest_of_fields({text::concat(first_number), result.part.text});
}

// A skill, a plan, the user's answer or a file such as AGENTS.md.
bool gives_instructions(const calls::Call& call) {
  return call.action == calls::Action::kDirective ||
         std::ranges::any_of(call.reads, calls::is_instruction_file, &calls::FileRead::path);
}

}  // namespace

void Transcript::append(Message added) {
  const Message& message = messages_.emplace_back(std::move(added));
  weights_.emplace_back();
  const bool by_agent = message.role == Message::Role::kAssistant;
  if (by_agent) {
    learn_prefix(message.usage);
    first_new_result_ = results_.size();
    request_ends_.push_back(messages_.size() - 1);
  }
  last_step_ = steps_;
  const size_t results_before = results_.size();
  for (size_t position = 0; position < message.parts.size(); ++position) {
    const Part& part = message.parts[position];
    if (part.type == Part::Type::kTool) {
      add_result(part, position);
    } else if (!part.text.empty() || part.is_signed) {
      add_weight(part, {text::estimate_tokens(part.text), 1});
    }
  }
  if (by_agent && results_.size() == results_before && weights_.back().blocks > 0) ++steps_;
}

void Transcript::add_weight(const Part& part, Weight weight) {
  bytes_ += part.text.size() + part.arguments.size();
  weights_.back().tokens += weight.tokens;
  weights_.back().blocks += weight.blocks;
  sent_tokens_ += weight.tokens;
}

// A count far below the transcript's is of a request with views that have since been lost. Where
// some views are known, the difference is more likely an error of the estimate.
void Transcript::learn_prefix(const Usage& usage) {
  const size_t reported = models::input_tokens(usage);
  if (reported == 0 || reported < sent_tokens_ - sent_tokens_ / (saved_tokens_ > 0 ? 4 : 20))
    return;
  uncounted_tokens_ = static_cast<int64_t>(reported) - static_cast<int64_t>(sent_tokens_);
  if (!prefix_tokens_) prefix_tokens_ = uncounted_tokens_;
}

size_t Transcript::unseen_tokens() const {
  return static_cast<size_t>(
      std::max<int64_t>(uncounted_tokens_ - prefix_tokens_.value_or(uncounted_tokens_), 0));
}

size_t Transcript::request_tokens() const {
  return static_cast<size_t>(
      std::max<int64_t>(static_cast<int64_t>(sent_tokens_) + uncounted_tokens_, 0));
}

Result Transcript::as_next_result(const Part& part, size_t position) const {
  calls::Call call = calls::describe_call(part.tool, part.arguments, directory_,
                                          {part.text, part.is_error, part.exit_code});
  Listing listing(part.text, call.numbers);
  return {results_.size(), messages_.size() - 1, position, last_step_, part,
          std::move(call), std::move(listing)};
}

void Transcript::add_result(const Part& part, size_t position) {
  Result& result = results_.emplace_back(as_next_result(part, position));
  result.remarks = calls::find_remarks(result.listing.document().lines());
  for (const std::string& text : result.call.written)
    result.written.emplace_back(text, calls::LineNumbers::kNone);
  if (result.call.action != calls::Action::kRetrieval) result.arrival_hash = original_behind_(part);
  result.exempt = is_exempt_(part, result.call) || gives_instructions(result.call);
  result.tokens = result.sent_tokens = part.cleared ? 0 : text::estimate_tokens(part.text);
  chain_ = text::digest_of_fields({chain_, part.call_id, part.tool, part.arguments, part.text});
  add_weight(part, {result.tokens + text::estimate_tokens(part.arguments), 2});
  if (messages_.back().role == Message::Role::kAssistant &&
      result.call.action != calls::Action::kRetrieval)
    steps_ = last_step_ + 1;
}

void Transcript::set_in_doubt(size_t first_result, bool in_doubt) {
  for (size_t i = first_result; i < results_.size(); ++i) results_[i].in_doubt = in_doubt;
}

void Transcript::set_view(size_t index, View view) {
  Result& result = results_[index];
  for (const Pointer& pointer : result.view.pointers)
    results_[pointer.target].pointed_from.erase(index);
  result.view = std::move(view);
  while (!request_ends_.empty() && request_ends_.back() > result.message) request_ends_.pop_back();
  result.hidden.assign(result.view.kind == View::Kind::kOriginal ? 0 : result.listing.size(),
                       result.view.kind == View::Kind::kFolded);
  for (const text::LineRange kept : result.view.kept) {
    for (size_t line = kept.begin;
         result.view.kept_exactly && line < std::min(kept.end, result.hidden.size()); ++line)
      result.hidden[line] = false;
  }
  for (const Pointer& pointer : result.view.pointers) {
    if (!pointer.to_input && pointer.target != index)
      results_[pointer.target].pointed_from.insert(index);
    for (size_t line = pointer.lines.begin; line < pointer.lines.end; ++line)
      result.hidden[line] = true;
  }
  const size_t before = result.sent_tokens;
  const bool original = result.part.cleared || result.view.kind == View::Kind::kOriginal;
  result.sent_tokens =
      original ? result.tokens : std::min(result.tokens, text::estimate_tokens(result.view.text));
  weights_[result.message].tokens += result.sent_tokens - before;
  sent_tokens_ += result.sent_tokens - before;
  saved_tokens_ += before - result.sent_tokens;
}

std::vector<Message> Transcript::release_messages(size_t count) && {
  return {std::make_move_iterator(messages_.begin()),
          std::make_move_iterator(messages_.begin() + static_cast<std::ptrdiff_t>(count))};
}

std::string original_hash(const Result& result, int64_t first_number) {
  return result.arrived_folded() ? result.arrival_hash
                                 : text::name_from(digest_of_original(result, first_number));
}

// Views that schema 3 stored are named by the digest itself.
bool names_original(std::string_view hash, const Result& result, int64_t first_number) {
  if (result.arrived_folded()) return hash == result.arrival_hash;
  const std::string digest = digest_of_original(result, first_number);
  return hash == digest || hash == text::name_from(digest);
}

}  // namespace ctxfold::history
