#include "compaction/timing.h"

#include <algorithm>
#include <functional>
#include <span>

#include "calls/call.h"
#include "compaction/folder.h"
#include "history/batches/costs.h"
#include "history/tuning.h"

namespace ctxfold::compaction {
namespace {

using history::kTuning;

constexpr double kUsualTokensPerByte = 0.27;
constexpr size_t kUsualCallLine = 80;  // bytes
// The last steps reach back this far for a call, since a model that sees none may imitate the
// record's lines.
constexpr size_t kReachForCall = 30'000;  // bytes

}  // namespace

std::optional<double> saving_of(const Cut& cut, size_t record_bytes, const Circumstances& given) {
  const models::Prices& prices = given.prices;
  const double removed = cut.before - cut.after(record_bytes);
  const double window = given.window > 0 ? real(given.window) : real(SIZE_MAX);
  if (removed < std::min(kTuning.smallest_compaction, window / 4)) return std::nullopt;
  const double outlay = history::outlay_of_cut(prices, given.is_cold ? 0 : cut.before, removed) +
                        prices.write * models::kReadAgainTokens;
  const double saving =
      (removed - models::kReadAgainTokens) * prices.read * kTuning.requests_after_compaction -
      outlay;
  if (history::window_is_filling(prices, given.window, cut.prefix + cut.before))
    return std::max(saving, 0.0);
  const bool affordable = !given.bill || outlay <= kTuning.share_at_compaction * *given.bill;
  return saving > 0 && affordable ? std::optional(saving) : std::nullopt;
}

void Outline::add(const Message& message) {
  Item item{.is_step = message.role == Message::Role::kAssistant,
            .starts_turn = starts_turn(message),
            .usage = message.usage,
            .started_ms = message.started_ms,
            .ended_ms = message.ended_ms};
  bool works = false;
  for (const Part& part : message.parts) {
    if (part.type == Part::Type::kText) {
      item.bytes += part.text.size();
      item.record_bytes += std::min(part.text.size(), kLongPaste);
      item.has_record = item.has_record || (!item.is_step && holds_record(part));
    } else if (is_call(part)) {
      item.bytes += part.arguments.size() + (part.cleared ? 0 : part.text.size());
      item.record_bytes += kUsualCallLine;
      item.has_calls = true;
      works = works || calls::action_of(part.tool) != calls::Action::kRetrieval;
    }
  }
  item.only_retrieves = item.has_calls && !works;
  items_.push_back(item);
}

bool Outline::has_record() const { return std::ranges::any_of(items_, &Item::has_record); }

size_t Outline::start_of_last_steps(size_t first, size_t end) const {
  size_t start = end;
  size_t steps = 0;
  size_t bytes = 0;
  for (size_t i = end; i-- > first;) {
    const Item& item = items_[i];
    bytes += item.bytes;
    if (!item.is_step || item.bytes == 0) continue;
    if (steps >= kTuning.working_steps && bytes > kReachForCall) break;
    if (steps < kTuning.working_steps || item.has_calls) start = i;
    steps += item.only_retrieves ? 0 : 1;
    if (steps >= kTuning.working_steps &&
        std::any_of(&items_[start], items_.data() + end, std::mem_fn(&Item::has_calls)))
      break;
  }
  return start;
}

std::optional<Cut> Outline::find_cut(const Compaction* held, size_t preserved_messages,
                                     bool is_idle) const {
  Cut cut{.turn_start = size()};
  while (cut.turn_start > 0 && !items_[cut.turn_start - 1].is_step) --cut.turn_start;
  const auto turn = std::span(items_).subspan(cut.turn_start);
  // A turn is over once the agent has answered without a call. What the host then says to wake it
  // is still a part of that turn.
  if (cut.turn_start == 0 || items_[cut.turn_start - 1].has_calls ||
      items_[cut.turn_start - 1].bytes == 0 ||
      (!is_idle && !turn.empty() && std::ranges::none_of(turn, &Item::starts_turn)))
    return std::nullopt;

  const size_t first = held != nullptr ? held->first_kept : 0;
  cut.first_kept = std::min(start_of_last_steps(first, cut.turn_start),
                            size() - std::min(size(), preserved_messages));
  while (cut.first_kept > first && !items_[cut.first_kept].is_step) --cut.first_kept;
  if (cut.first_kept <= first ||
      std::none_of(&items_[first], &items_[cut.first_kept], std::mem_fn(&Item::is_step)))
    return std::nullopt;

  // The smallest request since the last compaction shows the prefix, and the last one the whole.
  const size_t record_bytes = held != nullptr ? held->record.size() : 0;
  size_t smallest = SIZE_MAX;
  size_t bytes = record_bytes;
  double reported = 0;
  cut.prefix = real(models::kAssumedPrefixTokens);
  for (size_t i = first; i < size(); bytes += items_[i++].bytes) {
    const size_t tokens = models::input_tokens(items_[i].usage);
    if (tokens == 0 || (held != nullptr && i < held->reasoning_from)) continue;
    if (tokens < smallest) cut.prefix = real(tokens) - kUsualTokensPerByte * real(bytes);
    smallest = std::min(smallest, tokens);
    reported = real(tokens) - kUsualTokensPerByte * real(bytes);
  }
  cut.prefix = std::max(cut.prefix, 0.0);
  cut.before =
      kUsualTokensPerByte * real(bytes) + (smallest < SIZE_MAX ? reported - cut.prefix : 0);
  // Tokenizers differ by about this factor. Beyond it, the rest is reasoning.
  cut.tokens_per_byte =
      std::clamp(cut.before / real(bytes), kUsualTokensPerByte, 1.5 * kUsualTokensPerByte);
  size_t kept_bytes = 0;
  for (const Item& item : std::span(items_).subspan(cut.first_kept)) kept_bytes += item.bytes;
  cut.kept = cut.tokens_per_byte * real(kept_bytes);
  for (size_t i = first; i < cut.first_kept; ++i) cut.likely_record_bytes += items_[i].record_bytes;
  cut.likely_record_bytes = std::max(cut.likely_record_bytes / 2, record_bytes);
  cut.last_request_ms = items_[cut.turn_start - 1].started_ms;
  cut.now_ms = std::max(items_.back().started_ms, items_.back().ended_ms);
  return cut;
}

double Outline::bill(const models::Prices& prices) const {
  double bill = 0;
  double estimate = real(models::kAssumedPrefixTokens);
  double last = 0;
  for (const Item& item : items_) {
    if (item.is_step) {
      const double reported = real(models::input_tokens(item.usage));
      bill += prices.output * real(item.usage.output) +
              (reported > 0 ? models::request_cost(prices, reported, real(item.usage.cache_read))
                            : models::request_cost(prices, estimate, last));
      last = estimate;
    }
    estimate += kUsualTokensPerByte * real(item.bytes);
  }
  return bill;
}

}  // namespace ctxfold::compaction
