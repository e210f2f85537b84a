// ctxfold's engine: folds tool output as it arrives, plans the history before each request, and
// gives originals back. All text is bytes, normally UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/conversation.h"
#include "ctxfold/scorer.h"

namespace ctxfold {

namespace engine {
struct State;
}

// The message is written for the user and names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Setup {
  std::string options = "{}";  // JSON, as in docs/configuration.md; outranks the config files
  std::string worktree = ".";  // the base of relative paths
  std::string host = "library";
  std::vector<std::string> spill_folders;  // where it saves cut outputs, if not as usual
  bool use_environment = true;             // read config files and environment variables
  std::string overrides = "{}";  // options that the program insists on; they outrank all others
  Scorer scorer;                 // for the Kompress strategy; empty: the built-in rules
  // For going on after the configuration was refused. Invalid options are passed over, what was
  // sent is repeated, and nothing new is folded unless the model's window would overflow.
  bool replay_only = false;
  // The host saves no transcript, so the store is in memory. The one on disk is still read.
  bool unsaved = false;
  // False if `check_call` is not asked before a tool writes. A file's text then gets no gaps.
  bool guards_writes = true;
};

// What the options come to, for a front end.
struct Description {
  struct Storage {
    bool in_memory = false;
    std::string path;
    size_t max_entries = 0;
    int64_t ttl_ms = 0;
    std::string sent_folder;  // for each conversation's last request; none in memory
  };
  // A Headroom-compatible server that compresses in the engine's place.
  struct Proxy {
    std::string url;  // empty: there is none
    bool allow_remote = false;
    size_t timeout_ms = 0;
    bool rename_tool_calls = false;
    size_t min_message_chars = 0;
    size_t min_context_tokens = 0;
  };

  bool enabled = false;
  size_t fewest_bytes = 0;  // smaller outputs are never folded, so they need not be given
  std::vector<std::string> exclude_providers;
  size_t definition_tokens = 0;  // what ctxfold's tools add to every request
  Storage storage;
  Proxy proxy;
  std::vector<std::string> config_files;  // those that were read
  std::vector<std::string> warnings;      // about the configuration; tell the user once
  // Every gap or marker line holds one of these, so `check_call` needs no call without.
  std::vector<std::string> mark_openings;
};

inline constexpr size_t kLargestOutput = size_t{64} << 20;  // bytes; a larger one is never folded
inline constexpr size_t kUserRequestBytes = 2000;  // the rest of a request plays no part in a fold

struct ToolCall {
  std::string tool;
  std::string arguments = "{}";  // JSON
};

struct ToolOutput {
  struct Piece {
    std::string text;
    std::string file;  // if not empty, it holds the text
  };

  std::string conversation;
  std::string call_id;
  std::string tool;
  std::string arguments = "{}";  // JSON
  std::string_view text;         // what the host would send
  std::string user_request;      // the latest one, for relevance
  std::optional<int> exit_code;
  bool is_error = false;     // the tool itself failed, as opposed to a command that it ran
  std::string saved_file;    // holds the whole output, if `text` is only a part
  std::string_view whole;    // or the whole output itself, if the host has it at hand
  std::string strength;      // conservative, balanced or aggressive; empty: as the policy says
  bool lossless = false;     // hide nothing, whatever the options say
  bool can_retrieve = true;  // false: the agent lacks the retrieve tool, so nothing is folded
  std::vector<Piece> saved_parts;     // the whole output, where it lies in several files
  std::vector<ToolCall> inner_calls;  // those that a script made; its output is protected as theirs
  bool cut_later = false;             // the host has yet to apply its limit to `text`
  std::string provider;               // of the conversation's model

  // It refers to the text of `result`.
  static ToolOutput of(const Part& result, const std::string& conversation,
                       const std::string& request) {
    return {conversation, result.call_id, result.tool,      result.arguments,
            result.text,  request,        result.exit_code, result.is_error};
  }
};

// What is known of how an output went to the model.
enum class Sent { kNotYet, kSomehow, kUnchanged };

struct Folded {
  // All that stands in place of `text`, with the host's remarks. Empty: send the output unchanged.
  std::optional<std::string> view;
  std::string hash;
  std::string strategy;
  std::string rule;    // the id of the policy rule that applied
  std::string reason;  // "folded", or why not; see docs/configuration.md
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  std::string trace;              // JSON for the result's metadata, if debugging asks for it
  bool always_preserved = false;  // no output of this tool is folded, so none need be given
  bool is_light = false;          // whatever its size, until the next plan or the next such output
};

struct Retrieval {
  std::string hash;
  std::optional<std::string> conversation;  // empty: the store's owner asks, and may see everything
  std::string mode;  // summary, query, range, head, tail or full; by default the arguments decide
  std::string query;
  std::optional<int64_t> start_line, end_line;
  std::optional<size_t> lines, context_lines, max_matches, max_chars, page;
  bool paged = true;  // keep replies under the hosts' output limits
};

struct Retrieved {
  bool found = false;
  std::string text;  // for a miss, why and what to do
  std::string tool;
};

struct ToolDefinition {
  std::string name;
  std::string description;
  std::string parameters;  // JSON Schema
};

// When to keep a cache warm during one pause.
struct Renewals {
  size_t times = 0;
  int64_t every_ms = 0;     // from the start of the last request or renewal
  int64_t lifetime_ms = 0;  // after this it is too late
};

// Calls may come from any thread, and only the plans of one conversation wait for each other.
// Several engines, in any processes, may share one store. After an Error nothing is lost: send what
// the host would have sent.
class Engine {
 public:
  // Throws Error for invalid configuration. The store is opened on first use.
  explicit Engine(const Setup& setup = {});
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  const Description& describe() const;

  // The original is committed to the store before a view is returned.
  Folded fold(const ToolOutput& output);
  // For a host that keeps its outputs unfolded. Repeats the decision that any engine on this store
  // took for the output, and takes a new one only if it has not been sent.
  Folded fold_once(const ToolOutput& output, Sent sent);

  // Whether this call's result must reach the model as it is.
  bool protects(const ToolCall& call) const;
  // Counts outputs that the caller let pass without asking, under one of `fold`'s reasons.
  void count_skipped(const std::string& conversation, std::string_view reason, size_t outputs);

  // Says what to send in place of tool results. The same history gets the same bytes, from any
  // engine on the same store.
  Plan plan(History history);

  // For a host that is about to replace all of these messages with its own summary. Stores them,
  // and returns the text to add to the summary: their hash, and the user's words. May be empty.
  std::string way_back(History history);

  // If `view` is what an `arrival_only` plan made of this call's result, and points at other
  // results, the text that the plan was given. A host puts that back when it drops the others.
  std::optional<std::string> without_pointers(const std::string& conversation,
                                              std::string_view call_id, std::string_view view);

  // Whether this engine has the conversation's last history, which `check_call` and `call_tool` go
  // by. If it has not, as after a restart, plan that history again first.
  bool follows(const std::string& conversation);

  // The model with the user's `models` option applied, as `plan` takes it.
  Model with_options(Model model) const;

  // A few lines for the user: the conversation's size by part, its saving and its latest folds.
  std::string report(const std::string& conversation);
  // None without the option `keepCacheWarm`. `is_working`: the pause is for a tool, not the user.
  Renewals plan_renewals(const std::string& conversation, const Model& model,
                         const Usage& last_request, bool is_working);
  // Counts a request that only kept the provider's cache warm, as a cost of ctxfold's.
  void count_renewal(const std::string& conversation, const Usage& usage);

  // Switches new folds off or on for one conversation, in every engine on this store. What was
  // sent stays as it is.
  void set_folding(const std::string& conversation, bool on);

  // Call this before a tool runs. A reply is the reason to refuse the call, for the model: it would
  // write one of this conversation's gap or marker lines into a file.
  std::optional<std::string> check_call(const std::string& conversation, std::string_view tool,
                                        std::string_view arguments);

  // Throws Error for an unknown mode.
  Retrieved retrieve(const Retrieval& retrieval);

  // The tools to offer to the model, and a call of one with its JSON arguments. A mistake in the
  // arguments is explained in the reply.
  std::vector<ToolDefinition> tools() const;
  std::string call_tool(std::string_view name, std::string_view arguments,
                        const std::string& conversation);

  // Lets a subagent or fork and its parent retrieve each other's originals.
  void link(const std::string& conversation, const std::string& parent);
  // Names the file or folder from which the host resumes a conversation. Unless the user has set a
  // lifetime, what is stored for it and its relatives lasts as long as that does. Call it before
  // each fold and plan: it is quick, and a failure is left for those to report.
  void set_transcript(const std::string& conversation, const std::string& path);
  // Erases all that is stored for a conversation alone.
  void forget(const std::string& conversation);

  // Does a few milliseconds of the work that no reply has to wait for, and says whether there is
  // more. Call it when idle; the destructor does too.
  bool tidy();
  // The quick part of that. Between calls in close succession, the rest can wait for a pause.
  void settle();
  // Does a small part of what later plans will need, and says whether there is more. It is
  // optional: calling it while idle makes those plans faster.
  bool work_ahead();

 private:
  friend struct engine::State;
  std::unique_ptr<engine::State> state_;
};

}  // namespace ctxfold
