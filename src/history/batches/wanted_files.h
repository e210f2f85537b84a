#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "history/staleness/liveness.h"
#include "history/transcript.h"

namespace ctxfold::history {

// The files that are about to be used: those that the user, a plan or an open to-do item names.
class WantedFiles {
 public:
  // Takes in the last message, which must be called for each.
  void read_message(const Transcript& transcript);

  // Whether the result shows such a file, and the work on it is still to come.
  bool wants(const Result& result, const Liveness& liveness) const;

 private:
  struct Mention {
    std::string path;
    size_t step;
  };
  using Mentions = std::unordered_map<std::string, std::vector<Mention>>;  // by base name

  static void add(Mentions& mentions, std::string_view text, size_t step);

  Mentions until_edited_;  // by the user or a plan
  Mentions to_do_;
};

}  // namespace ctxfold::history
