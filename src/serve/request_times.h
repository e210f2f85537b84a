#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold::serve {

// When each conversation's requests came, which tells the planner whether the provider's cache has
// gone cold. A list of messages holds no times, and after a restart the earlier ones are unknown.
class RequestTimes {
 public:
  // Notes that `history` is being sent at `now_ms`, and gives its messages the times that are
  // known. From any thread.
  void stamp(History& history, int64_t now_ms);

 private:
  struct Requests {
    int64_t last_ms = 0;
    std::vector<int64_t> by_length;  // of the history; 0 where none was seen
  };
  std::mutex mutex_;
  std::map<std::string, Requests> conversations_;
};

}  // namespace ctxfold::serve
