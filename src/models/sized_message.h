// A message as the meter keeps it: sizes and tool names, and no text.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold::models {

// A request as the host alone would send it, and as it is sent with ctxfold.
enum Side : size_t { kWithout, kWith };
inline constexpr std::array kSides{kWithout, kWith};
constexpr Side other_than(Side side) { return side == kWith ? kWithout : kWith; }
template <typename Value>
using BySide = std::array<Value, kSides.size()>;

// Numbers for where a request's tokens come from. Each tool's results follow these.
enum FixedSource : size_t {
  kPrefix,
  kOwn,
  kUser,
  kAgent,
  kInputs,
  kUnrecorded,
  kFoldedTurns,
  kFirstTool
};

inline constexpr std::string_view kOwnSource = "(ctxfold's tools)";

// By number. A message adds those of its tools.
using SourceNames = std::vector<std::string>;
SourceNames fixed_sources();

struct SizedText {
  uint64_t key = 0;   // equal for equal text
  size_t tokens = 0;  // estimated

  static SizedText of(std::string_view text);
};

// For a result that was folded on arrival, the tokens that the host alone would have sent.
using Unfolded = std::function<std::optional<size_t>(const Part&)>;

struct SizedMessage {
  // A text, a tool call or a tool result.
  struct Block {
    size_t part = 0;
    size_t source = 0;
    bool is_result = false;
    size_t unfolded_tokens = 0;
    SizedText kept;  // by the host
    SizedText planned;
    std::optional<SizedText> sent;  // in the last request that held it
    bool has_pointers = false;      // as planned
    bool is_reasoning = false;

    size_t estimate(Side side) const { return side == kWith ? planned.tokens : unfolded_tokens; }
  };

  SizedMessage(const Message& message, uint64_t identity, SourceNames& sources,
               const Unfolded& unfolded);
  // Equal for messages that a host sends alike.
  static uint64_t identity_of(const Message& message);

  Block* result(size_t part);
  int64_t scaled(size_t estimate) const;
  int64_t tokens(const Block& block, Side side) const;
  // Calls `add` with each source and its tokens, as the provider counts them.
  void count(Side side, const std::function<void(size_t source, int64_t tokens)>& add) const;
  int64_t tokens(Side side) const;
  double reasoning_share(Side side) const;
  // The estimate of all text that the provider has not already counted as output.
  size_t uncounted_estimate(Side side) const;

  uint64_t key;
  bool is_step;
  int64_t started_ms;
  size_t request_tokens;      // as reported for the request that this step answers
  size_t reply_estimate = 0;  // of what the model wrote
  size_t reply_tokens = 0;    // as reported for that, with its hidden reasoning; 0 if unknown
  size_t own_calls = 0;
  bool only_own_calls = false;
  bool reasons = false;
  std::vector<Block> blocks;

  double scale = 1;
  // The shares that the usage shows to be sent still.
  double reasoning_sent = 1;
  double results_sent = 1;
  // What a compaction has made of it on ctxfold's side.
  enum class Fate { kWhole, kWithoutReasoning, kInRecord } fate = Fate::kWhole;
  // In the first message: the record, and what the host alone sends beyond the messages.
  BySide<int64_t> folded_turns{};
  // What the provider counted beyond the text: framing, images and the host's reminders.
  int64_t unrecorded = 0;
};

// What the model wrote, as reported or else by estimate. Calls of ctxfold's tools are charged
// apart, so a reply that holds no other call has none.
double reply_tokens(const Message& reply, double scale);

}  // namespace ctxfold::models
