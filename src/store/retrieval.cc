#include "store/retrieval.h"

#include <algorithm>

#include "store/pages.h"
#include "store/search_lines.h"
#include "text/json_lines.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

constexpr size_t kDefaultMaxChars = 12'000;
constexpr size_t kDefaultLines = 80;
constexpr size_t kDefaultContextLines = 2;
constexpr size_t kDefaultMatches = 20;
constexpr size_t kPreviewLines = 12;
constexpr size_t kWidestPreview = 300;
constexpr size_t kWidestMatch = 1000;
constexpr size_t kNoteRoom = 110;  // for a header or a closing note

// Text that grows only while it stays within a number of characters and the hosts' limits.
class Reply {
 public:
  Reply(size_t max_chars, bool paged)
      : chars_(max_chars),
        bytes_(paged ? kPageBytes : SIZE_MAX),
        lines_(paged ? kPageLines - 2 : SIZE_MAX) {}

  // Holds room back for notes, unless the bound is so small that they would crowd out the text.
  void reserve(size_t notes) {
    const size_t room = notes * kNoteRoom;
    chars_ -= std::min(room, chars_ / 2);
    bytes_ -= room;
  }

  bool take(std::string_view line) {
    if (lines_ == 0 || line.size() >= bytes_) return false;
    const size_t chars = text::count_characters(line) + 1;
    if (chars > chars_) return false;
    chars_ -= chars;
    bytes_ -= line.size() + 1;
    --lines_;
    return true;
  }

  std::string_view start_of(std::string_view line) const {
    return text::first_characters(text::first_bytes(line, bytes_), chars_);
  }

 private:
  size_t chars_, bytes_, lines_;
};

class Reader {
 public:
  Reader(const Retrieval& request, const Entry& entry, std::string_view text, size_t max_chars)
      : request_(request), entry_(entry), lines_(text), reply_(max_chars, request.paged) {
    reply_.reserve(2);
  }

  std::string range() {
    const int64_t start = request_.start_line.value_or(number(0));
    const auto span =
        static_cast<int64_t>(std::min(request_.lines.value_or(kDefaultLines), lines_.size()));
    const size_t begin = index(start);
    const size_t end =
        request_.end_line ? index(*request_.end_line) + 1 : begin + static_cast<size_t>(span);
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
    const std::vector<size_t> matches = search_lines(lines_, request_.query);
    if (matches.empty())
      return text::concat("[No match in ", text::counted(lines_.size(), "line"),
                          ". Try other words, or a range.]");
    const size_t context =
        std::min(request_.context_lines.value_or(kDefaultContextLines), lines_.size());
    std::string body;
    size_t next = 0;
    size_t shown = 0;
    for (bool room = true; room && shown < std::min(matches.size(), request_.max_matches.value_or(
                                                                        kDefaultMatches));) {
      const size_t match = matches[shown];
      const size_t begin = std::max(next, match - std::min(match, context));
      if (begin > next && next > 0 && reply_.take("--")) body += "--\n";
      for (next = begin; room && next < std::min(lines_.size(), match + context + 1);
           next += room ? 1 : 0) {
        room = add_numbered(body, next, around_match(lines_[next]));
      }
      shown += next > match ? 1 : 0;
    }
    const std::string rest = shown < matches.size() ? text::concat("[The next match is on line ",
                                                                   number(matches[shown]), ".]")
                                                    : "";
    return text::concat('[', shown, " of ", text::counted(matches.size(), "matching line"), "]\n",
                        body, rest);
  }

  std::string summary(size_t bytes) {
    std::string body;
    const size_t head_end = std::min(kPreviewLines, lines_.size());
    const size_t tail_begin = std::max(head_end, lines_.size() - head_end);
    for (size_t line = 0; line < lines_.size();
         line = line + 1 == head_end ? tail_begin : line + 1) {
      if (line == tail_begin && tail_begin > head_end && reply_.take("--")) body += "--\n";
      if (!add_numbered(body, line, text::abbreviate(lines_[line], kWidestPreview))) break;
    }
    return text::concat('[', text::abbreviate(entry_.tool, 24), " output: lines ",
                        first_and_last({0, lines_.size()}), ", ", bytes, " bytes]\n", body,
                        "[For more: query, startLine and endLine, or mode=\"full\".]");
  }

 private:
  int64_t number(size_t line) const { return entry_.first_number + static_cast<int64_t>(line); }
  size_t index(int64_t number) const {
    return static_cast<size_t>(
        std::clamp<int64_t>(number, entry_.first_number, this->number(lines_.size())) -
        entry_.first_number);
  }
  size_t count() const { return std::min(request_.lines.value_or(kDefaultLines), lines_.size()); }

  std::string first_and_last(text::LineRange range) const {
    return text::concat(std::max<int64_t>(number(range.begin), 1), '-', number(range.end - 1));
  }

  bool add_numbered(std::string& body, size_t line, std::string_view shown) {
    const bool numbers_itself = entry_.first_number != 1;
    const std::string row =
        numbers_itself ? std::string(shown) : text::concat(number(line), ": ", shown);
    if (!reply_.take(row)) return false;
    text::append(body, row, '\n');
    return true;
  }

  // A long line is cut to the part where the query stands.
  std::string around_match(std::string_view line) const {
    if (line.size() <= kWidestMatch) return std::string(line);
    const size_t at = text::lowercase(line).find(text::lowercase(text::trim(request_.query)));
    if (at == std::string::npos || at < kWidestMatch / 2)
      return text::abbreviate(line, kWidestMatch);
    return "…" + text::abbreviate(text::last_bytes(line, line.size() - at + kWidestMatch / 2),
                                  kWidestMatch);
  }

  // Exact lines, without numbers, so that they can be quoted in an edit.
  std::string forwards(text::LineRange wanted) {
    size_t end = wanted.begin;
    while (end < wanted.end && reply_.take(lines_[end])) ++end;
    const auto header = [&](size_t last) {
      return text::concat("[lines ", first_and_last({wanted.begin, last}), " of ",
                          number(lines_.size() - 1), "]\n");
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

std::string read_full(const Retrieval& request, std::string_view original,
                      std::optional<size_t> max_chars) {
  constexpr std::string_view kCutNote =
      "\n[Cut at maxChars. Without it, mode=\"full\" gives everything.]";
  std::string text = request.paged || request.page ? read_page(original, request.page.value_or(1))
                                                   : std::string(original);
  if (!max_chars || text::count_characters(text) <= *max_chars) return text;
  const std::string_view note = *max_chars > 2 * kCutNote.size() ? kCutNote : "";
  return text::concat(text::first_characters(text, *max_chars - note.size()), note);
}

}  // namespace

std::string retrieval_mode(const Retrieval& request, const Entry& entry) {
  std::string mode = text::lowercase(text::trim(request.mode));
  if (text::is_one_of(mode, "summary query range head tail full")) return mode;
  if (!mode.empty()) {
    throw Error(text::concat("mode must be one of summary, query, range, head, tail, full, not \"",
                             text::abbreviate(mode, 40), '"'));
  }
  if (!text::is_blank(request.query)) return "query";
  if (request.start_line || request.end_line) return "range";
  if (request.page) return "full";
  return entry.default_mode.empty() ? "summary" : entry.default_mode;
}

std::string read_part(const Retrieval& request, const Entry& entry, std::string_view original) {
  const std::string mode = retrieval_mode(request, entry);
  std::optional<size_t> max_chars = request.max_chars;
  // A rule's limit never stands between an explicit request and the exact original.
  const bool asked_for_all = mode == "full" && (!request.mode.empty() || request.page);
  if (!max_chars && entry.max_chars > 0 && !asked_for_all) max_chars = entry.max_chars;
  if (mode == "full" || original.empty()) return read_full(request, original, max_chars);

  // A gap's range should come back in one turn, so an explicit range is bounded by the hosts alone.
  const size_t bound =
      max_chars.value_or(mode == "range" && request.end_line ? SIZE_MAX : kDefaultMaxChars);
  const std::optional<std::string> line_view = text::json_line_view(original);
  Reader reader(request, entry, line_view ? *line_view : original, bound);
  const std::string reply = mode == "query"   ? reader.query()
                            : mode == "range" ? reader.range()
                            : mode == "head"  ? reader.head()
                            : mode == "tail"  ? reader.tail()
                                              : reader.summary(original.size());
  return std::string(text::first_characters(reply, bound));
}

std::string explain_miss(std::string_view hash, Lookup::Status status) {
  const auto why = [status]() -> std::string_view {
    switch (status) {
      case Lookup::Status::kExpired:
        return "it has expired";
      case Lookup::Status::kEvicted:
        return "it was evicted when the store was full";
      case Lookup::Status::kDeleted:
        return "it was deleted";
      case Lookup::Status::kOtherConversation:
        return "it belongs to another conversation";
      case Lookup::Status::kDamaged:
        return "its stored copy is damaged";
      default:
        return "this store has no record of it";
    }
  };
  return text::concat("Hash ", hash, " was not found: ", why(),
                      ". Do not retry; rerun the tool that gave the output.");
}

}  // namespace ctxfold::store
