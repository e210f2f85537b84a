// How a pointer names its target and its place there, in terms that need no counting.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "history/repeats/spans.h"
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

// Judged by a view's words alone, in this and every earlier release.
bool may_hold_pointers(std::string_view view);

// Whether every marker that a view's pointers mention still stands on one of their targets.
bool targets_keep_their_markers(const Transcript& transcript, const View& view);

// Words the pointers of one result, in order, so that each leads to exactly one place.
class PointerNotes {
 public:
  PointerNotes(const Result& result, TargetNames& names);

  // "same as lines 41-88 in the previous read of src/a.c". The span may lose lines at its ends, to
  // start and end at ones that can be quoted. Empty if no words would be unambiguous.
  std::optional<std::string> describe(SpanIndex::Span& span);
  // The pointer that was described last is part of the view.
  void accept(text::LineRange lines) {
    accepted_ = described_;
    hidden_.push_back(lines);
  }

 private:
  std::optional<std::string> locate(SpanIndex::Span& span);
  std::optional<std::string> quote(std::string_view line, const Pointer& pointer);
  bool is_unique(std::string_view quotation, const Pointer& pointer);
  bool spend(size_t bytes);

  using Target = std::optional<std::pair<size_t, bool>>;

  const Result& result_;
  TargetNames& names_;
  size_t bytes_to_search_;  // keeps the time linear in the result
  Target described_, accepted_;
  std::vector<text::LineRange> hidden_;
  TargetName name_;  // of the target that was described last
};

}  // namespace ctxfold::history
