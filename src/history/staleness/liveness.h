#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "history/transcript.h"

namespace ctxfold::history {

// Follows which results later calls have made out of date, when each file was last worked on,
// and which files are about to be.
class Liveness {
 public:
  // Only the tools that match `file_tools` make reads stale; all do if it is empty.
  explicit Liveness(std::vector<std::string> file_tools) : file_tools_(std::move(file_tools)) {}

  // Takes in the results that the transcript has gained, and sets the fate of earlier ones.
  void catch_up(Transcript& transcript);

  // Takes in the files that the last message names, which must be called for each.
  void note_mentions(const Transcript& transcript);
  // Whether the result shows a file that the user, a plan or an open to-do item names, and the work
  // on it is still to come.
  bool is_wanted(const Result& result) const;

  struct Activity {
    bool edited = false;
    size_t last_edit = 0;    // a step
    size_t last_editor = 0;  // the result of that edit
    size_t last_touch = 0;
    std::optional<size_t> last_failed_edit;
  };
  // Over all the files that a result shows.
  Activity activity_of(const Result& result) const;

  // The last earlier result of the same call, if no file has been changed in between.
  std::optional<size_t> asked_before(const Result& result) const {
    return asked_before_[result.index];
  }
  size_t last_edit_step() const { return last_edit_step_; }
  size_t edits() const { return edits_; }
  // Of the edits so far, those that came just after a read of their file; a half before the first.
  double share_of_edits_after_a_read() const {
    return static_cast<double>(edits_after_a_read_ + 1) / static_cast<double>(edits_ + 2);
  }
  // On the latest to-do list, if there is one.
  std::optional<size_t> open_items() const { return open_items_; }
  // The results whose fate has been set since the last call.
  std::vector<size_t> take_newly_dead() { return std::exchange(newly_dead_, {}); }

 private:
  struct Read {
    size_t result, first, last;
  };
  struct File {
    Activity activity;
    std::vector<Read> reads;  // not yet superseded
  };
  struct Run {
    size_t result, edits;
  };
  struct Mention {
    std::string path;
    size_t step;
  };
  using Mentions = std::unordered_map<std::string, std::vector<Mention>>;  // by base name

  static void add_mentions(Mentions& mentions, std::string_view text, size_t step);
  size_t identify(const std::string& path, const std::string& directory);
  void note_changes(Transcript& transcript, const Result& result);
  void note_reads(Transcript& transcript, const Result& result);
  void note_repeat(Transcript& transcript, const Result& result);
  void settle(Transcript& transcript, size_t result, Fate fate);

  std::vector<std::string> file_tools_;
  std::vector<File> files_;
  std::unordered_map<std::string, size_t> file_by_path_;
  std::unordered_map<std::string, std::string> outside_path_by_name_;
  std::vector<std::vector<size_t>> files_of_result_;
  std::vector<std::optional<size_t>> asked_before_;
  std::unordered_map<uint64_t, Run> last_run_;
  std::vector<size_t> newly_dead_;
  Mentions until_edited_;  // by the user or a plan
  Mentions to_do_;
  size_t edits_ = 0;
  size_t edits_after_a_read_ = 0;
  size_t last_edit_step_ = 0;
  std::optional<size_t> open_items_;
};

}  // namespace ctxfold::history
