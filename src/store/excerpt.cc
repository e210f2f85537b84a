#include <algorithm>
#include <span>

#include "store/retrieval.h"
#include "text/json_tree.h"
#include "text/lines.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

constexpr size_t kDefaultLines = 80;
constexpr size_t kDefaultContextLines = 2;
constexpr size_t kDefaultMatches = 20;
constexpr size_t kMatchesInSection = 3;
constexpr size_t kPreviewLines = 12;
constexpr size_t kWidestPreview = 300;
constexpr size_t kWidestMatch = 1000;
constexpr size_t kNoteRoom = 110;  // for a header or a closing note

// Text that grows only while it stays within a number of characters and the hosts' limits.
class Reply {
 public:
  // Holds room back for two notes, unless the bound is so small that they would crowd out the text.
  Reply(size_t max_chars, bool paged)
      : chars_(max_chars - std::min(2 * kNoteRoom, max_chars / 2)),
        bytes_(paged ? kPageBytes - 2 * kNoteRoom : SIZE_MAX),
        lines_(paged ? kPageLines - 2 : SIZE_MAX) {}

  // Counts some lines, given without their last newline, if all of them fit.
  bool take(std::string_view rows) {
    if (rows.size() >= bytes_) return false;
    const size_t chars = text::count_characters(rows) + 1;
    const size_t lines = std::ranges::count(rows, '\n') + 1;
    if (chars > chars_ || lines > lines_) return false;
    chars_ -= chars;
    bytes_ -= rows.size() + 1;
    lines_ -= lines;
    return true;
  }

  // And adds them to `body`.
  bool add(std::string_view rows) {
    const bool fits = take(rows);
    if (fits) text::append(body, rows, '\n');
    return fits;
  }

  size_t room() const { return std::min(chars_, bytes_); }

  std::string_view start_of(std::string_view line) const {
    return text::first_characters(text::first_bytes(line, bytes_), chars_);
  }

  std::string body;

 private:
  size_t chars_, bytes_, lines_;
};

class Reader {
 public:
  Reader(const Retrieval& request, const Entry& entry, std::string_view text, size_t max_chars)
      : request_(request), entry_(entry), lines_(text), reply_(max_chars, request.paged) {}

  std::string range() {
    const int64_t start = request_.start_line.value_or(number(0));
    const size_t begin = index(start);
    const size_t end = request_.end_line ? index(*request_.end_line) + 1 : begin + count();
    if (begin >= lines_.size() || end <= begin ||
        request_.end_line.value_or(start) < std::max(start, number(0))) {
      return text::concat("[No such lines: the original has lines ",
                          first_and_last({0, lines_.size()}), ".]");
    }
    return forwards({begin, std::min(end, lines_.size())});
  }

  std::string head() { return forwards({0, count()}); }

  std::string tail() {
    size_t begin = lines_.size();
    Reply trial = reply_;
    while (lines_.size() - begin < count() && trial.take(lines_[begin - 1])) --begin;
    return forwards({std::min(begin, lines_.size() - 1), lines_.size()});
  }

  std::string query() {
    if (text::is_blank(request_.query)) return "[Mode \"query\" needs a query.]";
    std::vector<size_t> matches = search_lines(lines_, request_.query);
    if (is_record() && request_.end_line)
      std::erase_if(matches, [&](size_t match) { return match > index(*request_.end_line); });
    if (matches.empty())
      return text::concat("[No match in ", text::counted(lines_.size(), "line"),
                          ". Try other words, or a range.]");
    const size_t context =
        std::min(request_.context_lines.value_or(kDefaultContextLines), lines_.size());
    const size_t wanted = std::min(matches.size(), request_.max_matches.value_or(kDefaultMatches));
    if (is_record()) return list_by_section(matches, wanted, context);
    const size_t shown = add_matches(std::span(matches).first(wanted), {0, lines_.size()}, context);
    const std::string rest = shown < matches.size() ? text::concat("[The next match is on line ",
                                                                   number(matches[shown]), ".]")
                                                    : "";
    return text::concat('[', shown, " of ", text::counted(matches.size(), "matching line"), "]\n",
                        reply_.body, rest);
  }

  std::string summary(size_t bytes) {
    const size_t head_end = std::min(kPreviewLines, lines_.size());
    const size_t tail_begin = std::max(head_end, lines_.size() - head_end);
    for (size_t line = 0; line < lines_.size();
         line = line + 1 == head_end ? tail_begin : line + 1) {
      if (line == tail_begin && tail_begin > head_end) reply_.add("--");
      if (!reply_.add(numbered(line, text::abbreviate(lines_[line], kWidestPreview)))) break;
    }
    return text::concat('[', text::abbreviate(entry_.tool, 24), " output: lines ",
                        first_and_last({0, lines_.size()}), ", ", bytes, " bytes]\n", reply_.body,
                        "[For more: query, startLine and endLine, or mode=\"full\".]");
  }

 private:
  bool is_record() const { return entry_.strategy == kRecordStrategy; }

  // The newest first, and a few of each, so that one long output cannot crowd out the others.
  std::string list_by_section(std::span<const size_t> matches, size_t wanted, size_t context) {
    const std::vector<text::Section> sections = text::read_sections(lines_);
    const size_t all = matches.size();
    size_t shown = 0;
    for (auto section = sections.rbegin(); !matches.empty() && shown < wanted; ++section) {
      const text::LineRange range = section->lines;
      const auto own = std::span(std::ranges::lower_bound(matches, range.begin), matches.end());
      if (own.empty()) continue;
      const std::string more =
          own.size() > kMatchesInSection ? text::concat(", ", own.size(), " match") : "";
      if (!reply_.add(
              text::concat('[', section->title, "; lines ", first_and_last(range), more, ']')))
        break;
      shown += add_matches(own.first(std::min(own.size(), kMatchesInSection)),
                           {range.begin + 1, range.end}, context);
      matches = matches.first(matches.size() - own.size());
    }
    const std::string rest =
        matches.empty()
            ? ""
            : text::concat("[For older ones, add endLine=", number(matches.back()), ".]");
    return text::concat('[', shown, " of ", text::counted(all, "matching line"),
                        ", newest first. For a whole call, give its lines and no query.]\n",
                        reply_.body, rest);
  }

  int64_t number(size_t line) const { return entry_.first_number + static_cast<int64_t>(line); }
  size_t index(int64_t number) const {
    return static_cast<size_t>(
        std::clamp<int64_t>(number, entry_.first_number, this->number(lines_.size())) -
        entry_.first_number);
  }
  // A numbered read ends with a few lines of the host's, which are no lines of the file.
  size_t last_line() const {
    constexpr size_t kMostFrameLines = 12;
    for (size_t line = lines_.size();
         line-- > lines_.size() - std::min(lines_.size(), kMostFrameLines);) {
      std::string_view text = text::trim_left(lines_[line]);
      const std::optional<size_t> own = text::consume_number(text);
      if (entry_.first_number != 1 && own && static_cast<int64_t>(*own) == number(line))
        return line;
    }
    return lines_.size() - 1;
  }
  size_t count() const {
    return std::clamp<size_t>(request_.lines.value_or(kDefaultLines), 1, lines_.size());
  }

  std::string first_and_last(text::LineRange range) const {
    return text::concat(std::max<int64_t>(number(range.begin), 1), '-',
                        number(std::max(range.begin, std::min(range.end - 1, last_line()))));
  }

  std::string numbered(size_t line, std::string_view shown) const {
    const bool numbers_itself = entry_.first_number != 1;
    return numbers_itself ? std::string(shown) : text::concat(number(line), ": ", shown);
  }

  // Adds matches with their context among the lines `within`, and says how many had room.
  size_t add_matches(std::span<const size_t> matches, text::LineRange within, size_t context) {
    size_t next = within.begin;
    for (size_t shown = 0; shown < matches.size(); ++shown) {
      const size_t match = matches[shown];
      if (match >= next) {
        const size_t begin = std::max(next, match - std::min(match, context));
        if (!add_matched({begin, match + 1}, begin > next && next > within.begin))
          return shown == 0 && add_alone(match) ? 1 : shown;
        next = match + 1;
      }
      const size_t end = std::min(within.end, match + context + 1);
      while (next < end && add_matched({next, next + 1}, false)) ++next;
    }
    return matches.size();
  }

  // Adds all of the lines or none, so that context never takes the room of its match.
  bool add_matched(text::LineRange range, bool after_break) {
    std::string rows = after_break ? "\n--" : "";
    for (size_t line = range.begin; line < range.end; ++line)
      text::append(rows, '\n',
                   numbered(line, around_match(lines_[line], request_.query, kWidestMatch)));
    return reply_.add(rows.substr(1));
  }

  bool add_alone(size_t match) {
    constexpr size_t kRowRoom = 16;  // for a line number and two ellipses
    const size_t width = std::min(kWidestMatch, reply_.room() - std::min(reply_.room(), kRowRoom));
    return reply_.add(numbered(match, around_match(lines_[match], request_.query, width)));
  }

  // Exact lines, without numbers, so that they can be quoted in an edit.
  std::string forwards(text::LineRange wanted) {
    size_t end = wanted.begin;
    while (end < wanted.end && reply_.take(lines_[end])) ++end;
    const auto header = [&](size_t last) {
      return text::concat(
          "[lines ", first_and_last({wanted.begin, last}), " of ", number(last_line()),
          is_record() ? " of the folded turns; files may have changed since" : "", "]\n");
    };
    if (end == wanted.begin) {
      return text::concat(header(end + 1), reply_.start_of(lines_[end]),
                          "\n[The line is cut; query it, or use mode=\"full\".]");
    }
    const std::string rest =
        end < wanted.end
            ? text::concat("[Cut at the size limit; go on with startLine=", number(end), ".]")
            : "";
    return text::concat(header(end), lines_.slice({wanted.begin, end}), rest);
  }

  const Retrieval& request_;
  const Entry& entry_;
  text::Lines lines_;
  Reply reply_;
};

// As when it was folded, JSON is told apart from the instructions that a host put after it.
std::optional<std::string> line_view_of(std::string_view original) {
  const size_t end = text::find_appended_instructions(original);
  std::optional<std::string> view = text::json_line_view(original.substr(0, end));
  if (view) *view += original.substr(end);
  return view;
}

}  // namespace

std::string read_excerpt(std::string_view mode, const Retrieval& request, const Entry& entry,
                         std::string_view original, size_t max_chars) {
  const std::optional<std::string> line_view =
      entry.strategy == kRecordStrategy ? std::nullopt : line_view_of(original);
  Reader reader(request, entry, line_view ? *line_view : original, max_chars);
  const std::string reply = mode == "query"   ? reader.query()
                            : mode == "range" ? reader.range()
                            : mode == "head"  ? reader.head()
                            : mode == "tail"  ? reader.tail()
                                              : reader.summary(original.size());
  return std::string(text::first_characters(reply, max_chars));
}

}  // namespace ctxfold::store
