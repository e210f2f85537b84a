#include "history/staleness/liveness.h"

#include <algorithm>
#include <ranges>

#include "calls/paths.h"
#include "calls/remarks.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

constexpr size_t kMostReadsOfAFile = 64;
constexpr size_t kLongestPath = 300;
constexpr size_t kMostMentionsOfAName = 16;

bool is_path_character(char c) {
  return text::is_word(c) || !text::is_ascii(c) || text::contains("./\\-+", {&c, 1});
}

// A tool may show less than it was asked for, and its own line numbers say so.
calls::FileRead range_shown(const Result& result, calls::FileRead read, bool is_partial) {
  const Listing& listing = result.listing;
  if (listing.body().empty()) return read;
  const size_t first = listing.file_line(listing.body().begin);
  const size_t last = listing.file_line(listing.body().end - 1);
  if (result.call.reads.size() == 1 && first > 0 && last + 1 == first + listing.body().size())
    return {std::move(read.path), first, last};
  if (is_partial) read.first = 0;
  return read;
}

uint64_t identity_of(const Result& result) {
  const calls::Call& call = result.call;
  if (call.action == calls::Action::kTodo) return 0;
  if (call.action != calls::Action::kShell)
    return text::quick_hash(result.part.arguments, text::quick_hash(result.part.tool));
  return text::quick_hash(text::trim(call.command), text::quick_hash(call.directory));
}

}  // namespace

// A recording, or an agent in a container, has another root than the one that relative paths were
// joined to. There a relative path means the known file whose path ends with it.
size_t Liveness::identify(const std::string& path, const std::string& directory) {
  if (const auto known = file_by_path_.find(path); known != file_by_path_.end())
    return known->second;
  const std::string name(calls::file_name(path));
  size_t file = files_.size();
  if (!path.starts_with(directory)) {
    outside_path_by_name_[name] = path;
  } else if (const auto outside = outside_path_by_name_.find(name);
             outside != outside_path_by_name_.end()) {
    const std::string_view relative = std::string_view(path).substr(directory.size());
    const bool ambiguous = relative.size() <= name.size() + 1;
    if (!ambiguous && outside->second.ends_with(relative)) file = file_by_path_.at(outside->second);
  }
  files_.resize(std::max(files_.size(), file + 1));
  return file_by_path_[path] = file;
}

void Liveness::settle(Transcript& transcript, size_t result, Fate fate) {
  const Fate before = transcript.results()[result].fate;
  if (before == Fate::kLive) newly_dead_.push_back(result);
  if (before == Fate::kLive || before == Fate::kStale) transcript.set_fate(result, fate);
}

void Liveness::note_changes(Transcript& transcript, const Result& result) {
  for (const calls::FileChange& change : result.call.changes) {
    if (!change.is_named) continue;
    File& file = files_[identify(change.path, transcript.directory())];
    file.activity.last_touch = result.step;
    if (change.failed) {
      file.activity.last_failed_edit = result.step;
      continue;
    }
    file.activity.edited = true;
    file.activity.last_edit = last_edit_step_ = result.step;
    file.activity.last_editor = result.index;
    ++edits_;
    if (!file.reads.empty() &&
        transcript.results()[file.reads.back().result].step + 2 >= result.step)
      ++edits_after_a_read_;
    const bool tracked =
        file_tools_.empty() || text::any_glob_matches(file_tools_, result.part.tool);
    if (!tracked) continue;
    for (const Read& read : file.reads)
      settle(transcript, read.result, change.whole ? Fate::kSuperseded : Fate::kStale);
    if (change.whole) file.reads.clear();
  }
}

void Liveness::note_reads(Transcript& transcript, const Result& result) {
  const bool tracked = file_tools_.empty() || text::any_glob_matches(file_tools_, result.part.tool);
  const bool is_partial =
      result.arrived_folded() || std::ranges::any_of(result.remarks, &calls::Remark::says_cut);
  for (const calls::FileRead& asked : result.call.reads) {
    if (!asked.is_named) continue;
    const size_t id = identify(asked.path, transcript.directory());
    files_of_result_.back().push_back(id);
    File& file = files_[id];
    file.activity.last_touch = result.step;
    if (result.failed() || !tracked) continue;
    const calls::FileRead read = range_shown(result, asked, is_partial);
    const bool whole = asked.first == 1 && asked.last == calls::FileRead::kToEnd &&
                       text::contains(result.part.text, "(End of file");
    std::erase_if(file.reads, [&](const Read& old) {
      const bool covered =
          whole || (read.first > 0 && old.first >= read.first && old.last <= read.last);
      // A result that shows other things too is not replaced by one of them.
      const calls::Call& call = transcript.results()[old.result].call;
      if (covered && call.reads.size() == 1 && !call.prints_more)
        settle(transcript, old.result, Fate::kSuperseded);
      return covered;
    });
    if (file.reads.size() == kMostReadsOfAFile) file.reads.erase(file.reads.begin());
    file.reads.push_back({result.index, read.first, read.last});
  }
}

void Liveness::note_repeat(Transcript& transcript, const Result& result) {
  const auto [run, is_first] =
      last_run_.try_emplace(identity_of(result), Run{result.index, edits_});
  if (is_first) return;
  const Result& earlier = transcript.results()[run->second.result];
  if (run->second.edits == edits_) asked_before_.back() = earlier.index;
  run->second = {result.index, edits_};
  if (result.part.is_error) return;
  if (earlier.failed() && !result.failed())
    return settle(transcript, earlier.index, Fate::kResolved);
  if (result.call.action == calls::Action::kTodo)
    return settle(transcript, earlier.index, Fate::kSuperseded);
  if (result.call.action == calls::Action::kShell || result.part.text == earlier.part.text)
    settle(transcript, earlier.index, Fate::kRerun);
}

void Liveness::catch_up(Transcript& transcript) {
  while (files_of_result_.size() < transcript.results().size()) {
    const Result& result = transcript.results()[files_of_result_.size()];
    files_of_result_.emplace_back();
    asked_before_.emplace_back();
    if (result.call.open_items) open_items_ = result.call.open_items;
    note_changes(transcript, result);
    note_reads(transcript, result);
    note_repeat(transcript, result);
  }
}

Liveness::Activity Liveness::activity_of(const Result& result) const {
  Activity all{.last_touch = result.step};
  for (const size_t file : files_of_result_[result.index]) {
    const Activity& one = files_[file].activity;
    all = {all.edited || one.edited, std::max(all.last_edit, one.last_edit),
           std::max(all.last_editor, one.last_editor), std::max(all.last_touch, one.last_touch),
           std::max(all.last_failed_edit, one.last_failed_edit)};
  }
  return all;
}

void Liveness::add_mentions(Mentions& mentions, std::string_view text, size_t step) {
  while (!text.empty()) {
    std::string_view word(text.begin(), std::ranges::find_if_not(text, is_path_character));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    while (word.ends_with('.')) word.remove_suffix(1);
    const bool may_be_file =
        word.find_first_of("./\\") != std::string_view::npos || word.ends_with("file");
    if (!may_be_file || word.size() > kLongestPath) continue;
    std::string path = text::lowercase(calls::normalise_path(word, ""));
    std::vector<Mention>& known = mentions[std::string(calls::file_name(path))];
    std::erase_if(known, [&](const Mention& old) { return old.path == path; });
    if (known.size() == kMostMentionsOfAName) known.erase(known.begin());
    known.push_back({std::move(path), step});
  }
}

void Liveness::note_mentions(const Transcript& transcript) {
  const Message& message = transcript.messages().back();
  for (const Part& part : message.parts) {
    if (message.role == Message::Role::kUser && part.type == Part::Type::kText)
      add_mentions(until_edited_, part.text, transcript.steps());
  }
  const auto& results = transcript.results();
  size_t first = results.size();
  while (first > 0 && results[first - 1].message + 1 == transcript.messages().size()) --first;
  for (const Result& result : results | std::views::drop(first)) {
    if (result.call.open_items) {
      to_do_.clear();
      add_mentions(to_do_, result.call.open_work, result.step);
    } else if (result.call.action != calls::Action::kReport) {
      add_mentions(until_edited_, result.call.plans, result.step);
    }
  }
}

bool Liveness::is_wanted(const Result& result) const {
  const Activity activity = activity_of(result);
  return std::ranges::any_of(result.call.reads, [&](const calls::FileRead& read) {
    const std::string path = text::lowercase(read.path);
    const auto named_in = [&](const Mentions& mentions, bool until_edited) {
      const auto known = mentions.find(std::string(calls::file_name(path)));
      return known != mentions.end() &&
             std::ranges::any_of(known->second, [&](const Mention& mention) {
               const bool is_done =
                   until_edited && activity.edited && activity.last_edit >= mention.step;
               return !is_done &&
                      (calls::has_tail(path, mention.path) || calls::has_tail(mention.path, path));
             });
    };
    return named_in(until_edited_, true) || named_in(to_do_, false);
  });
}

}  // namespace ctxfold::history
