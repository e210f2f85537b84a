// Search results and file lists: each path once, each match with its own line number.
#include <algorithm>
#include <span>
#include <utility>

#include "fold/budget.h"
#include "fold/draft.h"
#include "fold/gate.h"
#include "fold/search/matches.h"
#include "fold/strategy.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

using Role = SearchLine::Role;

// Results are capped only where a host would cut them anyway.
constexpr size_t kVeryLargeBytes = 44'000;
constexpr size_t kLineCost = kVeryLargeBytes / kMostViewLines;
constexpr size_t kCappedBytes = 20'000;
constexpr size_t kWidestCappedMatch = 400;
constexpr size_t kShortestCommonFolder = 16;
constexpr std::string_view kIndent = "  ";

// Consecutive lines about one path.
struct Group {
  std::string_view path;
  text::LineRange lines;
  size_t matches = 0;
};

// What is shown: the first matches of each file with any of these lines, until the bytes run out.
struct SearchLimits {
  size_t matches = SIZE_MAX;
  size_t bytes = SIZE_MAX;
  std::vector<text::LineRange> lines{{0, SIZE_MAX}};
};

struct Written {
  Draft draft;
  size_t bytes = 0;
};

class Search final : public Content {
 public:
  Search(const Document& document, const Request& request, SearchResults results)
      : document_(document), request_(request), results_(std::move(results)) {
    find_groups();
    find_common_folder();
  }

  std::optional<Draft> lossless() override {
    Written whole = write({});
    whole_bytes_ = whole.bytes;
    return std::move(whole.draft);
  }

  bool round_trips(std::string_view view) override {
    const text::Lines lines(view);
    size_t next = folder_note().empty() ? 0 : 1;
    std::string path;
    for (size_t i = 0; i < document_.size(); ++i) {
      const SearchLine& line = results_.lines[i];
      if (line.role == Role::kLayout) continue;
      if (next == lines.size()) return false;
      if (line.role == Role::kOther) {
        if (lines[next++] != document_[i]) return false;
        continue;
      }
      if (!read_match(lines[next], path)) {
        std::string_view heading = lines[next++];
        heading.remove_suffix(heading.ends_with(':') ? 1 : 0);
        if (!line.match.path.substr(folder_.size()).starts_with("./")) text::consume(heading, "./");
        path = text::concat(folder_, heading);
      }
      if (next == lines.size() || read_match(lines[next], path) != line.match) return false;
      ++next;
    }
    return next == lines.size();
  }

  std::optional<Draft> lossy() override {
    if (const auto cap = request_.settings.max_matches_per_file)
      return write({.matches = *cap, .bytes = kVeryLargeBytes}).draft;
    if (!request_.folds_answers())
      return write({.lines = host_lines_in(document_, request_)}).draft;
    const size_t largest =
        std::min({kVeryLargeBytes, request_.scaled(kVeryLargeBytes), request_.most_bytes()});
    if ((whole_bytes_ ? *whole_bytes_ : write({}).bytes) <= largest) return std::nullopt;
    const size_t budget = std::min(request_.scaled(kCappedBytes), request_.room());
    const size_t most = std::ranges::max(groups_, {}, &Group::matches).matches;
    for (size_t cap = std::clamp<size_t>(most, 1, 256);; cap = (cap + 1) / 2) {
      Written written = write({.matches = cap, .bytes = budget});
      if (cap == 1 || written.bytes <= budget) return std::move(written.draft);
    }
  }

  // A list of paths may be a file that someone edits, such as a manifest.
  bool is_data() const override {
    return results_.format == SearchFormat::kNumbered || results_.format == SearchFormat::kHeaded;
  }
  bool is_capped() const override { return request_.settings.max_matches_per_file.has_value(); }

 private:
  bool is_numbered() const { return is_data(); }

  void find_groups() {
    for (size_t i = 0; i < document_.size(); ++i) {
      const SearchLine& line = results_.lines[i];
      if (line.role != Role::kMatch) continue;
      const bool continues = !groups_.empty() && groups_.back().path == line.match.path &&
                             only_layout({groups_.back().lines.end, i});
      if (!continues) groups_.push_back({line.match.path, {i, i}});
      groups_.back().lines.end = i + 1;
      groups_.back().matches += line.match.separator == ':' ? 1 : 0;
    }
  }

  bool only_layout(text::LineRange range) const {
    for (size_t i = range.begin; i < range.end; ++i) {
      if (results_.lines[i].role != Role::kLayout && document_[i] != "--") return false;
    }
    return true;
  }

  void find_common_folder() {
    std::string_view common = groups_.front().path;
    for (const Group& group : groups_)
      common = {common.begin(), std::ranges::mismatch(common, group.path).in1};
    common = common.substr(0, common.find_last_of("/\\") + 1);
    if (groups_.size() >= (results_.root.empty() ? 4 : 2) && common.size() >= kShortestCommonFolder)
      folder_ = common;
  }

  std::string folder_note() const {
    if (results_.root.empty() && folder_.empty()) return "";
    return text::concat("paths are under ", results_.root, folder_);
  }

  std::optional<Match> read_match(std::string_view line, std::string_view path) const {
    if (is_numbered()) return parse_numbered_text(path, line);
    if (!text::consume(line, kIndent)) return std::nullopt;
    return Match{.path = path, .text = line};
  }

  // Where a group's first `cap` matches and their context end.
  size_t end_of_first(const Group& group, size_t cap) const {
    if (group.matches <= cap) return group.lines.end;
    size_t matches = 0;
    for (size_t i = group.lines.begin;; ++i) {
      const SearchLine& line = results_.lines[i];
      const bool is_match = line.role == Role::kMatch && line.match.separator == ':';
      if (matches == cap && (is_match || line.role == Role::kOther)) return i;
      matches += is_match ? 1 : 0;
    }
  }

  std::string count_matches(size_t count) const {
    return results_.format == SearchFormat::kFileList
               ? text::counted(count, "more file")
               : text::counted(count, "more match", "more matches");
  }

  std::string write_group(const Group& group, size_t end, bool clip, Draft& draft) const {
    const std::string_view heading = group.path.substr(folder_.size());
    // A name such as "01-intro.md" must not read as line 1.
    const bool needs_dot = heading.empty() || (is_numbered() && parse_numbered_text({}, heading));
    std::string out = text::concat(needs_dot ? "./" : "", heading, ":\n");
    for (size_t i = group.lines.begin; i < end; ++i) {
      const auto& [role, match] = results_.lines[i];
      if (role == Role::kOther) text::append(out, document_[i], '\n');
      if (role != Role::kMatch) continue;
      const std::string_view shown =
          clip ? text::first_bytes(match.text, kWidestCappedMatch) : match.text;
      is_numbered() ? text::append(out, match.number, match.separator, shown)
                    : text::append(out, kIndent, shown);
      if (shown.size() < match.text.size())
        out += gap_mark(document_, draft.omitted.emplace_back(text::LineRange{i, i + 1}));
      out += '\n';
    }
    return out;
  }

  void write_between(Draft& draft, size_t end) const {
    for (size_t i = draft.position(); i < end; ++i) {
      results_.lines[i].role == Role::kLayout ? draft.recode(i + 1, {}) : draft.keep(i + 1);
    }
  }

  void leave_out(Draft& draft, std::span<const Group> groups) const {
    size_t matches = 0;
    for (const Group& group : groups) matches += group.matches;
    draft.gap(groups.back().lines.end, text::concat(count_matches(matches), " under ",
                                                    text::counted(groups.size(), "path")));
  }

  Written write(const SearchLimits& limits) const {
    Draft draft;
    size_t bytes = 0;
    const auto is_shown = [&](const Group& group) {
      return bytes <= limits.bytes && overlaps(limits.lines, group.lines);
    };
    draft.note(folder_note());
    for (auto group = groups_.begin(); group != groups_.end();) {
      write_between(draft, group->lines.begin);
      if (const auto next = std::find_if(group, groups_.end(), is_shown); next != group) {
        leave_out(draft, {std::exchange(group, next), next});
        continue;
      }
      const size_t end = end_of_first(*group, limits.matches);
      std::string text = write_group(*group, end, limits.matches != SIZE_MAX, draft);
      bytes += std::max(text.size(), kLineCost * text::count_lines(text));
      draft.recode(end, std::move(text));
      if (end < group->lines.end) {
        draft.gap(group->lines.end, count_matches(group->matches - limits.matches));
        bytes += kMarkCost;
      }
      ++group;
    }
    write_between(draft, document_.size());
    return {std::move(draft), bytes};
  }

  const Document& document_;
  const Request& request_;
  SearchResults results_;
  std::vector<Group> groups_;
  std::string_view folder_;
  std::optional<size_t> whole_bytes_;
};

}  // namespace

std::unique_ptr<Content> recognise_search(const Document& document, const Request& request) {
  // A linter's findings look like matches. Too many to show are chosen by what they report.
  if (request.is_cut() &&
      (request.purpose == calls::Purpose::kRun || request.purpose == calls::Purpose::kLog ||
       (request.failed && request.purpose != calls::Purpose::kAnswer)))
    return nullptr;
  if (!fits_in_memory(document.size(), sizeof(SearchLine) + sizeof(Group), document.text().size()))
    return nullptr;
  std::optional<SearchResults> results = parse_search_results(document);
  return results ? std::make_unique<Search>(document, request, std::move(*results)) : nullptr;
}

}  // namespace ctxfold::fold
