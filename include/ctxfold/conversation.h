// A conversation as the history planner sees it, whatever the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ctxfold {

struct Part {
  // An unfinished call was interrupted. It has the members of a tool, and is never replaced.
  enum class Type { kText, kReasoning, kTool, kImage, kUnfinishedCall };
  Type type = Type::kText;
  std::string id;    // the host's name for the part, if it has one
  std::string text;  // for a tool, its result as the host keeps it

  std::string call_id;
  std::string tool;
  std::string arguments = "{}";  // JSON
  std::optional<int> exit_code;
  bool is_error = false;
  bool cleared = false;  // the host sends a placeholder instead of this result
  // With `History::arrival_only`: the host has stored this text for good. It may be a view.
  bool stored = false;

  // For a result that has not been through `fold`: the user's request at the time. Planning then
  // folds it first, and repeats that decision from the ledger. It needs a `History::kept` of 0.
  std::optional<std::string> fold_with_request;

  bool is_signed = false;  // reasoning that carries a signature, or is encrypted
  bool injected = false;   // text or an image that the host, not the user, put in a user's message
  std::string image;       // a data URL
};

// What the provider reported for the request that produced a message.
struct Usage {
  size_t input = 0;  // uncached
  size_t cache_read = 0;
  size_t cache_write = 0;
  size_t output = 0;
  size_t cache_write_long = 0;  // the part of `cache_write` that went to the longer-lived cache
};

// A user's turn, or one step of the agent: what it said, its tool calls and their results.
struct Message {
  enum class Role { kUser, kAssistant };
  Role role = Role::kUser;
  std::vector<Part> parts;
  int64_t started_ms = 0;  // Unix time; 0 if unknown
  int64_t ended_ms = 0;
  Usage usage;
  std::string model;  // the id of the one that wrote it, if known
};

// What the host knows of a model. ctxfold's catalogue supplies the rest, by `id`. Prices are in US
// dollars a million tokens, though only money figures need more than their ratios.
struct Model {
  double input_price = 0;
  double output_price = 0;
  double cache_read_price = 0;   // 0: no cache
  double cache_write_price = 0;  // 0: no surcharge, and the longest common prefix hits
  size_t context_limit = 0;      // tokens; 0 if unknown
  std::string provider;
  std::string id;                 // in the provider's own spelling
  std::string route;              // the host's name for the API or SDK that reaches the provider
  int64_t cache_lifetime_ms = 0;  // 0: the provider's usual one
  int64_t keeps_warm_ms = 0;      // the host renews the cache for this long while idle
  // Whether a change to earlier text voids its reasoning. Unset: the catalogue knows.
  std::optional<bool> binds_reasoning;
};

struct Replacement {
  size_t message = 0;
  size_t part = 0;
  std::optional<std::string> text;  // empty: the host's own text again
  std::string receipt;              // opaque; keep it for `SentRequest`
  std::string hash;                 // of the original
  std::string strategy;             // of a fold on arrival; empty for the planner's own views
  bool has_pointers = false;        // it is true only while the results that it points at are sent
};

// A user's message with the text `record` stands for the messages before `first_kept`. The kept
// ones before `reasoning_from` go without their reasoning.
struct Compaction {
  std::string record;
  size_t first_kept = 0;
  size_t reasoning_from = 0;
  // The sizes of the request, by estimate. Only the plan that makes the compaction has them.
  size_t tokens_before = 0;
  size_t tokens_after = 0;
};

// A request as it really went out.
struct SentRequest {
  size_t messages = 0;  // how many leading messages of the present history it held
  std::vector<Replacement> replacements;  // all that it had; other results went as the host's text
  std::optional<Compaction> compaction;
};

struct History {
  std::string conversation;
  // How many leading messages are those of the last call for this conversation, and so left out.
  size_t kept = 0;
  std::vector<Message> messages;
  Model model;
  // This many leading messages must come back as they are given.
  size_t frozen = 0;

  // Give this, with all messages, whenever the engine may not know what was sent: after it failed
  // to answer, was restarted or was out of sync. It outranks the ledger.
  std::optional<SentRequest> last_sent;
  // The host stores each result as it is first planned, so none can change afterwards. The last
  // step may be planned again for each result that it gains.
  bool arrival_only = false;
  bool lossless = false;  // new decisions hide nothing, whatever the options say
  // False: this agent lacks the retrieve tool. What was sent stays, and nothing new changes.
  bool can_retrieve = true;
  // After about this long, planning stops with `unfinished`. 0: no limit.
  int64_t time_limit_ms = 0;
  // False: nothing but the folds of `Part::fold_with_request`, and a stored compaction. The engine
  // then keeps nothing of these messages.
  bool plan_history = true;
  std::string title;  // for `ctxfold stats`

  enum class Compacting {
    kNever,
    kEachRequest,  // the caller keeps all messages, and applies the compaction to every request
    kStored,       // it applies one once, to its own history, and may plan for that between turns
  };
  Compacting compaction = Compacting::kNever;
  // The caller cannot take reasoning out of a kept step, so no step is kept where that is bound.
  bool keeps_reasoning = false;
  bool compact_now = false;  // whatever it costs, if a turn is beginning
};

// In a light step each result has fewer bytes, or was given `Folded::is_light`.
inline constexpr size_t kLightResultBytes = 500;

struct Plan {
  // The engine needs the kept messages too: call again with all of them.
  bool out_of_sync = false;
  // Every replacement in the messages given, and those that changed in the kept ones.
  std::vector<Replacement> replacements;
  // Results that had been sent before and change now, and the tokens that this takes out.
  size_t batch_results = 0;
  size_t batch_tokens = 0;
  std::string log;  // a line for the host's log, if the log level asks for one
  // The store failed: earlier decisions stand, but no new ones were taken. Tell the user once.
  std::string warning;
  // The time limit has passed, and the work so far is kept: repeat the call. Nothing else is set.
  bool unfinished = false;
  std::string notice;  // one quiet line for the user, never for the model
  // Of the results that planning folds, how many there are up to the last that was seen before.
  size_t replayed_results = 0;
  // Only in a plan that was given all messages. With kEachRequest it holds until the next one.
  std::optional<Compaction> compaction;
  // If the next request, to the same model, only adds a light step that took less time than this,
  // its plan will change nothing. So it may go out before that plan.
  int64_t light_step_ms = 0;
};

}  // namespace ctxfold
