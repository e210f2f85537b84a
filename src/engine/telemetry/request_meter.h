// Prices each request of one conversation twice: as it is sent, and as the host alone would send
// it. Live statistics and replays share this model. It keeps sizes and tool names, and no text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ctxfold/conversation.h"
#include "models/prompt_cache.h"
#include "store/counts.h"

namespace ctxfold::engine {

// OpenCode's system prompt and built-in tools: the guess where a host's own is unknown.
inline constexpr size_t kUsualPrefixTokens = 6700;

inline constexpr std::string_view kOwnSource = "(ctxfold's tools)";

struct Tariff {
  models::Prices prices;
  size_t prefix_tokens = kUsualPrefixTokens;
  size_t definition_tokens = 0;  // of ctxfold's tools
};

// A result that the planner replaced in this request.
struct Change {
  size_t message = 0;
  size_t part = 0;
  std::string tool;
  bool was_sent = false;
  size_t tokens_before = 0;
  size_t tokens_after = 0;

  std::string_view strategy() const { return was_sent ? "history" : "pointer"; }
};

// A tool's name, or in brackets one of the other things that a request holds.
struct Source {
  std::string name;
  size_t with = 0;
  size_t without = 0;
};

struct MeteredRequest {
  models::Charge with, without;
  // The step before it only called ctxfold's tools, so the host alone would not have made it.
  bool extra_turn = false;
  std::vector<Change> changes;
  std::vector<Source> sources;
};

class RequestMeter {
 public:
  // For a result that was folded on arrival, the tokens that the host alone would have sent.
  using Unfolded = std::function<std::optional<size_t>(const Part&)>;

  RequestMeter();

  size_t size() const { return messages_.size(); }
  // Whether the model has answered since the last request.
  bool has_new_step() const;
  void truncate(size_t messages);
  void append(const Message& message, const Unfolded& unfolded);
  void replace(const Replacement& replacement);

  // For a conversation that began before this meter did: takes the request that led to its last
  // step for paid. False if there is no such step.
  bool resume();
  MeteredRequest send(const Tariff& tariff, int64_t at_ms);

 private:
  struct Result {
    size_t part, index;
    models::Block as_kept;
  };
  struct Entry {
    size_t first_with, first_without;
    bool is_step;
    int64_t started_ms;
    size_t own_calls = 0;
    bool only_own_calls = false;
    std::vector<Result> results;
  };

  size_t source_number(std::string_view tool);
  const Result* find(size_t message, size_t part) const;
  std::vector<Change> take_changes();
  std::vector<Source> sources(const Tariff& tariff, bool extra_turn) const;

  models::PromptCache with_, without_;
  std::vector<Entry> messages_;
  size_t sent_messages_ = 0;
  std::vector<std::pair<size_t, size_t>> replaced_;
  std::vector<std::string> source_names_;
  std::unordered_map<std::string, size_t> source_numbers_;
};

// Adds a request's bills and tokens, but not its changes, under the day and host of `key`.
void count_request(store::Counts& counts, store::CountKey key, const MeteredRequest& request,
                   bool batch);
store::Figures fold_figures(size_t tokens_before, size_t tokens_after);
// Without its time, host and conversation.
store::RequestRecord record_of(const MeteredRequest& request, bool batch);

}  // namespace ctxfold::engine
