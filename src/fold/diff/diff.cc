// Unified diffs. Every change stays, but for those in generated files. A very large diff is cut to
// 20 files and 10 hunks of each, taking first what touches errors or security, then what matches
// the query, then what changes most.
#include <algorithm>
#include <utility>
#include <vector>

#include "fold/budget.h"
#include "fold/diff/patch.h"
#include "fold/signals.h"
#include "fold/strategy.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kFewestLines = 50;
// Changes to source are left out only where a host would cut the diff anyway.
constexpr size_t kVeryLargeBytes = 44'000;
// What the parts of such a diff's view may take.
constexpr size_t kHunkBytes = 20'000;
constexpr size_t kMessageBytes = 8'000;
constexpr size_t kNameBytes = 5'000;
constexpr size_t kStrayLineBytes = 5'000;
constexpr size_t kWidestLine = 1'000;
constexpr size_t kMostFiles = 20;
constexpr size_t kMostHunks = 10;

constexpr size_t kLargestWholeGenerated = 1'500;
constexpr size_t kContextLines = 2;
constexpr size_t kMostMatchesOfATerm = 30;

struct Priority {
  bool risky = false;
  bool matches = false;
  size_t changes = 0;
  auto operator<=>(const Priority&) const = default;
};

template <typename Part>
using Ranking = std::vector<std::pair<Priority, const Part*>>;

template <typename Part>
void keep_highest(Ranking<Part>& parts, size_t most) {
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.first; });
  parts.resize(std::min(most, parts.size()));
}

// In full, as a mail, or as `--oneline` prints it.
bool starts_commit(std::string_view line) {
  constexpr size_t kShortestHash = 7;
  const size_t digits = line.find_first_not_of("0123456789abcdef");
  return line.starts_with("From ") || line.starts_with("commit ") ||
         (digits >= kShortestHash && digits < line.size() && line[digits] == ' ');
}

class Diff final : public Content {
 public:
  Diff(const Document& document, const Request& request, std::vector<FilePatch> files)
      : document_(document), request_(request), files_(std::move(files)) {}

  std::optional<Draft> lossy() override {
    if (document_.size() < kFewestLines && !is_very_large(document_.text().size()))
      return std::nullopt;
    kept_.assign(document_.size(), true);

    std::vector<const FilePatch*> written;
    size_t bytes = document_.text().size();
    size_t lines = document_.size();
    for (const FilePatch& file : files_) {
      if (size_of(file.lines) > kLargestWholeGenerated && is_generated(document_, file)) {
        const text::LineRange hunks{file.hunks[0].lines.begin, file.lines.end};
        set(hunks, false);
        bytes -= size_of(hunks);
        lines -= hunks.size() - 1;
      } else {
        written.push_back(&file);
      }
    }
    const bool cuts = lines > kMostViewLines || is_very_large(bytes);
    const bool hides_changes = cuts || written.size() < files_.size();
    if (hides_changes) find_matches();
    if (cuts) {
      share_out(choose_hunks(written));
    } else if (!text::contains_any(request_.command,
                                   {" -U", " --unified", " -W", " --function-context"})) {
      for (const FilePatch* file : written) {
        for (const Hunk& hunk : file->hunks) show(hunk, SIZE_MAX);
      }
    }
    if (hides_changes) show_stray_lines(written);
    if (cuts) drop_late_messages();
    return to_draft(cuts);
  }

  // Source code may quote a patch, as the tests of a diff parser do.
  bool is_data() const override {
    return files_[0].lines.begin == 0 || starts_commit(document_[0]);
  }

 private:
  size_t size_of(text::LineRange lines) const { return document_.lines().slice(lines).size(); }

  size_t cost_of(size_t line) const {
    return std::clamp(document_[line].size() + 1, kLeastLineCost, kWidestLine + 1);
  }

  bool is_very_large(size_t bytes) const {
    return (request_.is_cut() && bytes > request_.room()) ||
           bytes > std::min(kVeryLargeBytes, request_.scaled(kVeryLargeBytes));
  }

  void set(text::LineRange lines, bool kept) {
    for (size_t line = lines.begin; line < lines.end; ++line) kept_[line] = kept;
  }

  void find_matches() {
    std::vector<uint64_t> hits(document_.size());
    for (size_t i = 0; i < hits.size(); ++i) hits[i] = request_.query.hits(document_[i]);
    matches_ = text::telling_matches(hits, kMostMatchesOfATerm);
  }

  Priority priority_of(const Hunk& hunk) const {
    Priority priority;
    for (size_t line = hunk.lines.begin; line < hunk.lines.end; ++line) {
      priority.matches = priority.matches || matches_[line];
      if (!hunk.is_change(document_[line])) continue;
      ++priority.changes;
      priority.risky = priority.risky || touches_risk(document_[line]);
    }
    return priority;
  }

  // Shows a hunk's changes with their context, from its top until `room` is used.
  void show(const Hunk& hunk, size_t room) {
    const auto [begin, end] = hunk.lines;
    set({begin + 1, end}, false);
    kept_[begin] = true;
    for (size_t line = begin + 1; line < end; ++line) {
      if (document_[line].starts_with('\\')) kept_[line] = true;
      if (!hunk.is_change(document_[line])) continue;
      set({line - std::min(line - begin, kContextLines), std::min(end, line + kContextLines + 1)},
          true);
    }
    for (size_t line = begin + 1, used = 0; line < end; ++line) {
      used += kept_[line] ? cost_of(line) : 0;
      if (used > room) return set({line, end}, false);
    }
  }

  // Hides all but the names of the files, and the headers of those whose hunks it returns.
  std::vector<const Hunk*> choose_hunks(const std::vector<const FilePatch*>& written) {
    size_t name_bytes = 0;
    for (const FilePatch& file : files_) {
      set(file.lines, false);
      name_bytes += document_[file.lines.begin].size() + kMarkCost;
      kept_[file.lines.begin] = name_bytes <= kNameBytes;
    }
    Ranking<FilePatch> files;
    for (const FilePatch* file : written) files.emplace_back(priority_of({file->lines}), file);
    keep_highest(files, request_.scaled(kMostFiles));
    std::vector<const Hunk*> chosen;
    for (const auto& [priority, file] : files) {
      set({file->lines.begin, file->hunks.empty() ? file->lines.end : file->hunks[0].lines.begin},
          true);
      Ranking<Hunk> hunks;
      for (const Hunk& hunk : file->hunks) hunks.emplace_back(priority_of(hunk), &hunk);
      if (!hunks.empty()) hunks.front().first = hunks.back().first = {true, true, SIZE_MAX};
      keep_highest(hunks, request_.scaled(kMostHunks));
      for (const auto& hunk : hunks) chosen.push_back(hunk.second);
    }
    return chosen;
  }

  // A hunk is shown whole or at a useful length; those that come last may get nothing.
  void share_out(const std::vector<const Hunk*>& hunks) {
    constexpr size_t kLeastUsefulBytes = 1'200;
    size_t left = std::min(request_.room() * 7 / 10, request_.scaled(kHunkBytes));
    std::vector<size_t> sizes(hunks.size());
    for (size_t i = 0; i < hunks.size(); ++i) {
      for (size_t line = hunks[i]->lines.begin; line < hunks[i]->lines.end; ++line)
        sizes[i] += cost_of(line);
    }
    const size_t share = std::max(kLeastUsefulBytes, fair_share(sizes, left));
    for (size_t i = 0; i < hunks.size(); ++i) {
      if (std::min(sizes[i], share) > left) continue;
      left -= std::min(sizes[i], share);
      show(*hunks[i], share);
    }
  }

  // Changes that were left out come back singly if they match the query, then if they are risky.
  void show_stray_lines(const std::vector<const FilePatch*>& written) {
    size_t left = kStrayLineBytes;
    const auto show_where = [&](const FilePatch& file, auto wanted) {
      for (const Hunk& hunk : file.hunks) {
        for (size_t line = hunk.lines.begin + 1; line < hunk.lines.end; ++line) {
          const size_t cost =
              document_[line].size() + document_[hunk.lines.begin].size() + kMarkCost;
          if (kept_[line] || cost > left || !hunk.is_change(document_[line]) || !wanted(line))
            continue;
          left -= cost;
          kept_[file.lines.begin] = kept_[hunk.lines.begin] = kept_[line] = true;
        }
      }
    };
    for (const FilePatch& file : files_)
      show_where(file, [&](size_t line) -> bool { return matches_[line]; });
    for (const FilePatch* file : written)
      show_where(*file, [&](size_t line) { return touches_risk(document_[line]); });
  }

  std::optional<Draft> to_draft(bool clips) {
    // "\ No newline at end of file" may be all that tells a removed line from an added one.
    for (size_t line = 1; line < kept_.size(); ++line)
      kept_[line] = kept_[line] || (kept_[line - 1] && document_[line].starts_with('\\'));
    Draft draft;
    size_t hidden_bytes = 0;
    for (size_t line = 0; line < kept_.size(); line = draft.position()) {
      size_t end = line;
      while (end < kept_.size() && !kept_[end]) ++end;
      const size_t bytes = document_.lines().slice({line, end}).size();
      if (bytes > 3 * kMarkCost) {
        draft.gap(end, describe({line, end}));
        hidden_bytes += bytes;
      } else if (end == line && clips && document_[line].size() > kWidestLine + kMarkCost) {
        draft.clip(kWidestLine);
        hidden_bytes += document_[line].size() - kWidestLine;
      } else {
        draft.keep(std::max(end, line + 1));
      }
    }
    if (5 * hidden_bytes < document_.text().size()) return std::nullopt;
    return draft;
  }

  // The commit messages of a long history would fill the view by themselves. A file that is
  // shown still keeps the line that names its commit.
  void drop_late_messages() {
    size_t bytes = 0;
    size_t line = 0;
    std::optional<size_t> commit;
    for (const FilePatch& file : files_) {
      for (; line < file.lines.begin; ++line) {
        bytes += document_[line].size() + 1;
        kept_[line] = bytes <= kMessageBytes;
        if (starts_commit(document_[line])) commit = line;
      }
      if (commit && kept_[file.lines.begin]) kept_[*commit] = true;
      line = file.lines.end;
    }
  }

  std::string describe(text::LineRange gap) const {
    size_t files = 0;
    size_t added = 0;
    size_t removed = 0;
    auto file = std::ranges::upper_bound(files_, gap.begin, {},
                                         [](const FilePatch& patch) { return patch.lines.end; });
    for (; file != files_.end() && file->lines.begin < gap.end; ++file) {
      files += file->lines.begin >= gap.begin ? 1 : 0;
      if (file->hunks.empty()) continue;
      const size_t end = std::min(gap.end, file->lines.end);
      for (size_t line = std::max(gap.begin, file->hunks[0].lines.begin); line < end; ++line) {
        added += document_[line].starts_with('+') ? 1 : 0;
        removed += document_[line].starts_with('-') ? 1 : 0;
      }
    }
    std::string note = files > 0 ? text::counted(files, "more file") : "";
    if (added + removed > 0) text::append(note, files > 0 ? ", +" : "+", added, " -", removed);
    return note;
  }

  const Document& document_;
  const Request& request_;
  std::vector<FilePatch> files_;
  std::vector<bool> kept_;
  std::vector<bool> matches_;
};

}  // namespace

std::unique_ptr<Content> recognise_diff(const Document& document, const Request& request) {
  std::vector<FilePatch> files = read_diff(document, request.failed);
  return files.empty() ? nullptr : std::make_unique<Diff>(document, request, std::move(files));
}

}  // namespace ctxfold::fold
