// How a pointer names its target, in terms that a model can find without counting calls.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "history/transcript.h"

namespace ctxfold::history {

struct TargetName {
  std::string full;        // "the previous read of src/a.c", "what you wrote to src/a.c"
  std::string_view again;  // "that read", for the next pointer to the same target
  // The results that `full` could mean. If there are several, only a quotation tells them apart.
  std::vector<const Result*> meanings;
};

class TargetNames {
 public:
  explicit TargetNames(const Transcript& transcript) : transcript_(transcript) {}

  // As seen from the result that holds the pointer.
  TargetName name(const Result& from, const Pointer& pointer);

 private:
  struct Use {
    const Result* result;
    std::string_view path;  // relative to the project if it lies there; empty for other output
  };
  using Uses = std::unordered_map<std::string, std::vector<Use>>;

  void catch_up();

  const Transcript& transcript_;
  Uses outputs_;  // by the base name of each file read, and by the name of any other output
  Uses inputs_;   // by the base name of each file written, and all of them under ""
  size_t results_seen_ = 0;
};

// Whether every marker that a view's pointers mention still stands on one of their targets.
bool targets_keep_their_markers(const Transcript& transcript, const View& view);

}  // namespace ctxfold::history
