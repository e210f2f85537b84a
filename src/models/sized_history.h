// The sizes of the next request's messages on both sides, and how they differ from the last
// request's. A request that only appends costs time for its new messages.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ctxfold/conversation.h"
#include "models/meter.h"
#include "models/sized_message.h"

namespace ctxfold::models {

// How many tokens a model counts for each one that ctxfold estimates, learnt from reported usage.
class TokenScale {
 public:
  double usual() const { return usual_; }

  // A request grew by `counted` tokens for text that was estimated at `estimated`. Returns the
  // scale for that text: its own where it is long, and the usual one where it is short or where
  // the request must have held more than the text, such as an image.
  double learn(double estimated, double counted);

 private:
  struct Sample {
    double ratio, weight;
  };

  std::vector<Sample> samples_;  // the heaviest, in order of ratio
  double usual_ = 1;
};

// A result that the planner replaced in this request. Its tokens are estimates.
struct Change {
  size_t message = 0;
  size_t part = 0;
  std::string tool;
  std::string_view strategy;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
};

class SizedHistory {
 public:
  struct Difference {
    BySide<size_t> unchanged{};  // leading messages that are as they were sent
    bool has_new_record = false;
    std::vector<Change> changes;
  };

  std::span<const SizedMessage> messages() const { return messages_; }
  const SourceNames& sources() const { return sources_; }
  double scale() const { return scale_.usual(); }
  // These are as the provider would count them, less the host's prefix.
  int64_t tokens(Side side) const;
  int64_t tokens_from(size_t message, Side side) const;
  // The other side's tokens in the same stretch as the last `tokens` of this one. Empty if the
  // stretch reaches beyond the messages.
  std::optional<int64_t> same_stretch(Side side, int64_t tokens) const;
  const std::vector<int64_t>& tokens_by_source(Side side) const { return by_source_[side]; }

  void truncate(size_t messages);
  void append(const Message& message, const Unfolded& unfolded);
  void replace(const Replacement& replacement);
  Difference difference() const;
  // Takes the first `messages` for the last request.
  void mark_sent(size_t messages);

  // The provider counted `counted` tokens for the messages in this range, which were all new.
  void learn_scale(size_t first, size_t end, Side side, int64_t counted);
  void add_unrecorded(size_t message, int64_t tokens);
  // The provider counted so many tokens fewer than the messages hold. Takes them out of the oldest
  // reasoning, and then of the oldest results, as whatever pruned them would have.
  void leave_out(int64_t tokens, Side side);

  // From now on ctxfold's side is sent so, whatever messages come. Null: with no compaction.
  void set_compaction(const Compaction* compaction);
  // The first message after any record.
  size_t first_kept() const { return std::max<size_t>(record_.first_kept, 1); }
  // Adds this much to the side without ctxfold, in place of what was added before.
  void set_unseen(int64_t tokens);
  int64_t unseen() const { return messages_.empty() ? 0 : messages_[0].folded_turns[kWithout]; }

 private:
  struct Record {
    uint64_t key = 0;
    int64_t tokens = 0;
    size_t first_kept = 0, reasoning_from = 0;
  };

  void set_fate(size_t message);
  void count(const SizedMessage& message, int sign);
  const SizedMessage* find_withdrawn(uint64_t key);

  std::vector<SizedMessage> messages_;
  BySide<std::vector<int64_t>> by_source_;
  SourceNames sources_ = fixed_sources();
  TokenScale scale_;
  bool has_usage_ = false;
  Record record_;
  uint64_t sent_record_ = 0;  // the key of the last request's

  // A host gives messages again that it may not have changed, or has only moved. They keep what was
  // learnt of them.
  std::vector<SizedMessage> withdrawn_;
  size_t withdrawn_from_ = 0;
  std::unordered_map<uint64_t, size_t> withdrawn_by_key_;
  size_t reasoning_left_out_ = 0, results_left_out_ = 0;  // in so many leading messages
  size_t unchanged_ = 0;         // leading messages that the host has as they were sent
  size_t unchanged_before_ = 0;  // the last truncation
  std::set<std::pair<size_t, size_t>> replaced_;  // messages and blocks
};

}  // namespace ctxfold::models
