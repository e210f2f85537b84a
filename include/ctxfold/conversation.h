// A conversation as the history planner sees it, whatever the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ctxfold {

struct Part {
  enum class Type { kText, kReasoning, kTool };
  Type type = Type::kText;
  std::string id;    // the host's name for the part, if it has one
  std::string text;  // for a tool, its result as the host keeps it

  std::string call_id;
  std::string tool;
  std::string arguments = "{}";  // JSON
  std::optional<int> exit_code;
  bool is_error = false;
  bool cleared = false;  // the host sends a placeholder instead of this result
};

// What the provider reported for the request that produced a message.
struct Usage {
  size_t input = 0;  // uncached
  size_t cache_read = 0;
  size_t cache_write = 0;
  size_t output = 0;
};

// A user's turn, or one step of the agent: what it said, its tool calls and their results.
struct Message {
  enum class Role { kUser, kAssistant };
  Role role = Role::kUser;
  std::vector<Part> parts;
  int64_t started_ms = 0;  // Unix time; 0 if unknown
  int64_t ended_ms = 0;
  Usage usage;
};

// Prices are in any one unit. With no input price, Anthropic's ratios are assumed.
struct Model {
  double input_price = 0;
  double output_price = 0;
  double cache_read_price = 0;   // 0: no cache
  double cache_write_price = 0;  // 0: no surcharge, and the longest common prefix hits
  size_t context_limit = 0;      // tokens; 0 if unknown
  std::string provider;
};

struct History {
  std::string conversation;
  // How many leading messages are those of the last call for this conversation, and so left out.
  size_t kept = 0;
  std::vector<Message> messages;
  Model model;
  // This many leading messages must come back as they are given.
  size_t frozen = 0;
};

struct Replacement {
  size_t message = 0;
  size_t part = 0;
  std::optional<std::string> text;  // empty: the host's own text again
};

struct Plan {
  // The engine no longer has the kept messages: call again with all of them.
  bool out_of_sync = false;
  // Every replacement in the messages given, and those that changed in the kept ones.
  std::vector<Replacement> replacements;
  // Results that had been sent before and change now, and the tokens that this takes out.
  size_t batch_results = 0;
  size_t batch_tokens = 0;
  std::string log;  // a line for the host's log, if the log level asks for one
  // The store failed: earlier decisions stand, but no new ones were taken. Tell the user once.
  std::string warning;
};

}  // namespace ctxfold
