// Folds the results in a whole message list, for clients that send it again with every request.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "formats/chat.h"
#include "serve/request_times.h"

namespace ctxfold::serve {

struct ChatSettings {
  std::string session;  // empty: the list's own opening names the conversation
  size_t frozen = 0;    // this many leading entries of the list stay as they are
  bool lossless = false;
  bool plan_history = true;
  Model model;
  int64_t time_limit_ms = 0;
};

struct FoldedChat {
  struct Change {
    formats::Chat::Result result;
    std::string text;
    std::string label;
    std::string hash;
  };
  std::vector<Change> changes;  // in the order of the list
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  size_t replayed = 0;  // leading entries of the list, up to the last result that was seen before
  std::string warning;
};

// Empty once the time limit has passed; what was decided by then is kept. Throws Error.
std::optional<FoldedChat> fold_chat(Engine& engine, RequestTimes& times, formats::Chat chat,
                                    const ChatSettings& settings);

}  // namespace ctxfold::serve
