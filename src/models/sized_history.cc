#include "models/sized_history.h"

#include <cmath>
#include <iterator>
#include <numeric>
#include <ranges>

namespace ctxfold::models {
namespace {

// What providers put around a block, once usage shows that one is counting.
constexpr int64_t kFramingTokens = 12;

// In shorter text, the provider's framing outweighs the tokenizer.
constexpr double kShortestSample = 100;
constexpr size_t kSamplesKept = 64;
// No tokenizer in use lies outside these multiples of o200k_base.
constexpr double kLowestRatio = 0.5;
constexpr double kHighestRatio = 2.5;
// One tokenizer varies this much between kinds of text, such as code and columns of numbers.
constexpr double kSpread = 1.5;
// At this length, a text's own ratio and the usual one count alike.
constexpr double kTokensOfEqualTrust = 300;

}  // namespace

double TokenScale::learn(double estimated, double counted) {
  if (estimated < kShortestSample) return usual_;
  const double ratio = counted / estimated;
  if (ratio < kLowestRatio || ratio > kHighestRatio) return usual_;

  samples_.insert(std::ranges::upper_bound(samples_, ratio, {}, &Sample::ratio),
                  {ratio, estimated});
  if (samples_.size() > kSamplesKept)
    samples_.erase(std::ranges::min_element(samples_, {}, &Sample::weight));
  // A median, because what a host adds unseen would drag a mean upwards.
  double to_middle = 0;
  for (const Sample& sample : samples_) to_middle += sample.weight / 2;
  for (const Sample& sample : samples_) {
    usual_ = sample.ratio;
    to_middle -= sample.weight;
    if (to_middle <= 0) break;
  }

  if (ratio > usual_ * kSpread || ratio < usual_ / kSpread) return usual_;
  return (counted + kTokensOfEqualTrust * usual_) / (estimated + kTokensOfEqualTrust);
}

int64_t SizedHistory::tokens(Side side) const {
  return std::reduce(by_source_[side].begin(), by_source_[side].end());
}

int64_t SizedHistory::tokens_from(size_t message, Side side) const {
  if (message == 0) return tokens(side);
  int64_t sum = 0;
  for (; message < messages_.size(); ++message) sum += messages_[message].tokens(side);
  return sum;
}

std::optional<int64_t> SizedHistory::same_stretch(Side side, int64_t tokens) const {
  // Some caches hold whole pages, and so miss a little of the last request's end.
  constexpr int64_t kLargestPage = 1024;
  int64_t stretch = 0;
  for (const SizedMessage& message : messages_ | std::views::reverse) {
    const int64_t own = message.tokens(side);
    const int64_t others = message.tokens(other_than(side));
    if (own == 0 && tokens < kLargestPage) continue;
    if (own > 0 && tokens <= own)
      return stretch + std::llround(real(tokens) / real(own) * real(others));
    tokens -= own;
    stretch += others;
  }
  return std::nullopt;
}

void SizedHistory::count(const SizedMessage& message, int sign) {
  for (const Side side : kSides) {
    by_source_[side].resize(sources_.size());
    message.count(
        side, [&](size_t source, int64_t tokens) { by_source_[side][source] += sign * tokens; });
  }
}

void SizedHistory::truncate(size_t messages) {
  const auto first =
      messages_.begin() + static_cast<ptrdiff_t>(std::min(messages, messages_.size()));
  std::for_each(first, messages_.end(), [&](const SizedMessage& gone) { count(gone, -1); });
  withdrawn_.assign(std::move_iterator(first), std::move_iterator(messages_.end()));
  withdrawn_by_key_.clear();
  messages_.erase(first, messages_.end());
  withdrawn_from_ = messages_.size();
  replaced_.erase(replaced_.lower_bound({messages, 0}), replaced_.end());
  reasoning_left_out_ = std::min(reasoning_left_out_, messages);
  results_left_out_ = std::min(results_left_out_, messages);
  unchanged_before_ = unchanged_;
  unchanged_ = std::min(unchanged_, messages);
}

const SizedMessage* SizedHistory::find_withdrawn(uint64_t key) {
  const size_t index = messages_.size() - withdrawn_from_;
  if (index < withdrawn_.size() && withdrawn_[index].key == key) {
    if (unchanged_ == messages_.size() && unchanged_ < unchanged_before_) ++unchanged_;
    return &withdrawn_[index];
  }
  if (withdrawn_by_key_.empty()) {
    for (size_t at = 0; at < withdrawn_.size(); ++at) withdrawn_by_key_[withdrawn_[at].key] = at;
  }
  const auto moved = withdrawn_by_key_.extract(key);
  return moved ? &withdrawn_[moved.mapped()] : nullptr;
}

void SizedHistory::append(const Message& message, const Unfolded& unfolded) {
  const uint64_t key = SizedMessage::identity_of(message);
  if (const SizedMessage* known = find_withdrawn(key)) {
    std::vector<SizedMessage::Block>& blocks = messages_.emplace_back(*known).blocks;
    for (size_t index = 0; index < blocks.size(); ++index) {
      SizedMessage::Block& block = blocks[index];
      block.planned = block.kept;
      if (block.sent && block.sent->key != block.kept.key)
        replaced_.emplace(messages_.size() - 1, index);
    }
  } else {
    SizedMessage& added = messages_.emplace_back(message, key, sources_, unfolded);
    added.scale = scale_.usual();
    if (has_usage_) {
      added.unrecorded =
          kFramingTokens * std::ranges::count_if(added.blocks, [&](const auto& block) {
            return block.is_result || added.reply_tokens == 0;
          });
    }
  }
  set_fate(messages_.size() - 1);
  count(messages_.back(), 1);
}

void SizedHistory::replace(const Replacement& replacement) {
  if (replacement.message >= messages_.size()) return;
  SizedMessage& message = messages_[replacement.message];
  SizedMessage::Block* block = message.result(replacement.part);
  if (block == nullptr) return;
  int64_t& sum = by_source_[kWith][block->source];
  sum -= message.tokens(*block, kWith);
  block->planned = replacement.text ? SizedText::of(*replacement.text) : block->kept;
  block->has_pointers = replacement.has_pointers;
  sum += message.tokens(*block, kWith);
  replaced_.emplace(replacement.message, block - message.blocks.data());
}

SizedHistory::Difference SizedHistory::difference() const {
  const bool has_other_record = record_.key != sent_record_;
  Difference difference{{unchanged_, has_other_record ? 0 : unchanged_},
                        has_other_record && record_.key != 0};
  for (const auto& [message, index] : replaced_) {
    if (message < record_.first_kept) continue;
    const SizedMessage::Block& block = messages_[message].blocks[index];
    const SizedText before = block.sent.value_or(block.kept);
    if (before.key == block.planned.key) continue;
    difference.unchanged[kWith] = std::min(difference.unchanged[kWith], message);
    if (block.planned.key == block.kept.key) continue;
    const char* strategy = block.sent ? "history" : block.has_pointers ? "pointer" : "numbers";
    difference.changes.push_back({message, block.part, sources_[block.source], strategy,
                                  before.tokens, block.planned.tokens});
  }
  return difference;
}

void SizedHistory::mark_sent(size_t messages) {
  sent_record_ = record_.key;
  const auto unsent = replaced_.lower_bound({messages, 0});
  for (const auto& [message, index] : std::ranges::subrange(replaced_.begin(), unsent)) {
    SizedMessage::Block& block = messages_[message].blocks[index];
    block.sent = block.planned;
  }
  replaced_.erase(replaced_.begin(), unsent);
  for (; unchanged_ < messages; ++unchanged_) {
    for (SizedMessage::Block& block : messages_[unchanged_].blocks) block.sent = block.planned;
  }
}

void SizedHistory::learn_scale(size_t first, size_t end, Side side, int64_t counted) {
  const std::span<SizedMessage> added = std::span(messages_).subspan(first, end - first);
  size_t estimated = 0;
  for (const SizedMessage& message : added) {
    if (side == kWith && message.fate != SizedMessage::Fate::kWhole) return;
    const size_t own = message.uncounted_estimate(side);
    estimated += own;
    counted -= message.tokens(side) - message.scaled(own);
  }
  const double scale = scale_.learn(real(estimated), real(counted));
  for (SizedMessage& message : added) {
    count(message, -1);
    message.scale = scale;
    count(message, 1);
  }
}

void SizedHistory::add_unrecorded(size_t message, int64_t tokens) {
  has_usage_ = true;
  count(messages_[message], -1);
  messages_[message].unrecorded += tokens;
  count(messages_[message], 1);
}

void SizedHistory::leave_out(int64_t tokens, Side side) {
  for (const auto& [share, next] : {std::pair{&SizedMessage::reasoning_sent, &reasoning_left_out_},
                                    {&SizedMessage::results_sent, &results_left_out_}}) {
    while (tokens > 0 && *next < messages_.size()) {
      SizedMessage& message = messages_[*next];
      count(message, -1);
      const int64_t before = message.tokens(side);
      const double sent = std::exchange(message.*share, 0);
      const int64_t most = before - message.tokens(side);
      const int64_t taken = std::clamp<int64_t>(most, 0, tokens);
      message.*share = taken == 0 ? sent : sent * real(most - taken) / real(most);
      if (taken >= most) ++*next;
      tokens -= taken;
      count(message, 1);
    }
  }
}

void SizedHistory::set_fate(size_t message) {
  using enum SizedMessage::Fate;
  messages_[message].fate = message < record_.first_kept       ? kInRecord
                            : message < record_.reasoning_from ? kWithoutReasoning
                                                               : kWhole;
  messages_[message].folded_turns = {0, message == 0 ? record_.tokens : 0};
}

void SizedHistory::set_compaction(const Compaction* compaction) {
  const SizedText text = compaction != nullptr ? SizedText::of(compaction->record) : SizedText();
  if (text.key == record_.key) return;
  record_ = compaction == nullptr ? Record()
                                  : Record{text.key, std::llround(scale() * real(text.tokens)),
                                           compaction->first_kept, compaction->reasoning_from};
  for (size_t message = 0; message < messages_.size(); ++message) {
    count(messages_[message], -1);
    set_fate(message);
    count(messages_[message], 1);
  }
}

void SizedHistory::set_unseen(int64_t tokens) {
  if (messages_.empty()) return;
  by_source_[kWithout][kFoldedTurns] +=
      tokens - std::exchange(messages_[0].folded_turns[kWithout], tokens);
}

}  // namespace ctxfold::models
