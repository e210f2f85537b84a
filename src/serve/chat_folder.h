// Folds the results in a whole message list, for clients that send it again with every request.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "serve/chat_messages.h"

namespace ctxfold::serve {

struct ChatSettings {
  std::string session;  // empty: the list's own opening names the conversation
  size_t frozen = 0;    // this many leading entries of the list stay as they are
  bool lossless = false;
  bool plan_history = true;
  size_t context_limit = 0;
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
};

struct FoldedChat {
  struct Change {
    Chat::Result result;
    std::string text;
    std::string label;
  };
  std::vector<Change> changes;  // in the order of the list
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  size_t replayed = 0;  // leading entries of the list, up to the last result that was seen before
  std::string warning;
};

// What a result first became, unchanged included, is written to the store's ledger and repeated
// from there: no restart, upgrade or change of options alters bytes that a provider has cached.
// Not synchronised.
class ChatFolder {
 public:
  // Throws Error for invalid configuration.
  explicit ChatFolder(const Setup& setup);

  // Empty once the deadline has passed; what was decided by then is kept. Throws Error.
  std::optional<FoldedChat> fold(Chat chat, const ChatSettings& settings);

  Engine& engine() { return engine_; }

 private:
  struct Arrival;
  Arrival arrive(const ToolOutput& output, bool lossless);

  Setup setup_;
  Engine engine_;
  std::unique_ptr<Engine> lossless_engine_;
};

}  // namespace ctxfold::serve
