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

namespace ctxfold {

// The message is written for the user and names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Setup {
  std::string options = "{}";  // JSON, as in docs/configuration.md; outranks the config files
  std::string worktree = ".";  // the base of relative paths
  std::string host = "library";
  std::vector<std::string> spill_folders;  // where the host saves outputs that it has cut
  bool use_environment = true;             // read config files and environment variables
};

struct ToolOutput {
  std::string conversation;
  std::string call_id;
  std::string tool;
  std::string arguments = "{}";  // JSON
  std::string_view text;         // what the host would send
  std::string user_request;      // the latest one, for relevance
  std::optional<int> exit_code;
  bool is_error = false;   // the tool itself failed, as opposed to a command that it ran
  std::string saved_file;  // holds the whole output, if `text` is only a part
  std::string_view whole;  // or the whole output itself, if the host has it at hand
  std::string strength;    // conservative, balanced or aggressive; empty: as the policy says
};

struct Folded {
  std::optional<std::string> view;  // empty: send the output unchanged
  std::string hash;
  std::string strategy;
  std::string rule;    // the id of the policy rule that applied
  std::string reason;  // "folded", or why not; see docs/configuration.md
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  std::string trace;  // JSON for the result's metadata, if debugging asks for it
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

// Calls may come from any thread and run one at a time. Several engines, in any processes, may
// share one store. After an Error nothing is lost: send what the host would have sent.
class Engine {
 public:
  // Throws Error for invalid configuration. The store is opened on first use.
  explicit Engine(const Setup& setup = {});
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // The original is committed to the store before a view is returned.
  Folded fold(const ToolOutput& output);

  // Says what to send in place of tool results. The same history gets the same bytes, from any
  // engine on the same store.
  Plan plan(History history);

  // Throws Error for an unknown mode.
  Retrieved retrieve(const Retrieval& retrieval);

  // The tools to offer to the model, and a call of one with its JSON arguments. A mistake in the
  // arguments is explained in the reply.
  std::vector<ToolDefinition> tools() const;
  std::string call_tool(std::string_view name, std::string_view arguments,
                        const std::string& conversation);

  // Lets a subagent or fork and its parent retrieve each other's originals.
  void link(const std::string& conversation, const std::string& parent);
  // Erases all that is stored for a conversation alone.
  void forget(const std::string& conversation);

  // Does the work that no reply has to wait for. Call it when idle; the destructor does too.
  void tidy();
  // Does a small part of what later plans will need, and says whether there is more. It is
  // optional: calling it while idle makes those plans faster.
  bool work_ahead();

  // The engine's parts, for ctxfold's own front ends (src/engine/state.h). Not synchronised.
  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ctxfold
