// Where a conversation can be cut, and whether that pays.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ctxfold/conversation.h"
#include "models/meter.h"

namespace ctxfold::compaction {

// Places are indices of the host's messages, and sizes are in the provider's tokens.
struct Cut {
  size_t first_kept = 0;
  size_t turn_start = 0;  // the first message after the agent's last
  double prefix = 0;      // the system prompt and the tools
  double before = 0;      // the rest of the request
  double kept = 0;        // of that, less reasoning
  double tokens_per_byte = 0;
  size_t likely_record_bytes = 0;
  int64_t last_request_ms = 0;
  int64_t now_ms = 0;

  double after(size_t record_bytes) const {
    return kept + tokens_per_byte * static_cast<double>(record_bytes);
  }
};

struct Circumstances {
  models::Prices prices;
  size_t window = 0;  // 0 if unknown
  bool is_cold = false;
  // What the conversation has cost, which limits what a first compaction may put at stake.
  std::optional<double> bill;
};

// What the cut is expected to save in uncached input tokens, if it is worth making.
std::optional<double> saving_of(const Cut& cut, size_t record_bytes, const Circumstances& given);

// The sizes, times and turns of the host's messages.
class Outline {
 public:
  size_t size() const { return items_.size(); }
  void truncate(size_t size) { items_.resize(size); }
  void add(const Message& message);

  // Empty unless a user's turn is about to begin and a step would go. `held` is the compaction in
  // force, for a host that does not store it. `is_idle`: the host's last words wake no agent.
  std::optional<Cut> find_cut(const Compaction* held, size_t preserved_messages,
                              bool is_idle) const;
  double bill(const models::Prices& prices) const;
  bool has_record() const;

 private:
  struct Item {
    bool is_step = false;
    bool has_calls = false;
    bool only_retrieves = false;
    bool starts_turn = false;
    bool has_record = false;
    size_t bytes = 0;  // less reasoning
    size_t record_bytes = 0;
    Usage usage;
    int64_t started_ms = 0;
    int64_t ended_ms = 0;
  };

  size_t start_of_last_steps(size_t first, size_t end) const;

  std::vector<Item> items_;
};

}  // namespace ctxfold::compaction
