#include "fold/mixed/sections.h"

#include <algorithm>

#include "fold/diff/patch.h"
#include "fold/html/html.h"
#include "fold/html/screen.h"
#include "fold/json/json.h"
#include "text/json_tree.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kLatestFirstCut = 400;
constexpr size_t kMostSections = 64;
// Each may read the rest of the document in vain.
constexpr size_t kMostFalseStarts = 4;

bool is_separator(std::string_view line) {
  if (line.starts_with("```") || line.starts_with("$ ")) return true;
  if (line.starts_with("==> ")) return line.ends_with(" <==");
  if (line == "Output:" || line == "<output>" || line == "</output>") return true;
  if (!line.starts_with("---") && !line.starts_with("===")) return false;
  // Test runners draw longer rules.
  constexpr size_t kLongestRule = 5;
  const size_t rule = std::min(line.find_first_not_of(line[0]), line.size());
  return rule <= kLongestRule && line.ends_with(line.substr(0, rule));
}

class Splitter {
 public:
  explicit Splitter(const Document& document) : document_(document) {}

  std::vector<text::LineRange> split() && {
    for (size_t line = 0; line < document_.size();) {
      if (sections_.empty() ? line > kLatestFirstCut : sections_.size() > kMostSections) return {};
      const size_t end = island_end(line);
      if (end > line) {
        cut(line);
        cut(end);
      }
      line = std::max(end, line + 1);
    }
    if (!sections_.empty()) cut(document_.size());
    return std::move(sections_);
  }

 private:
  void cut(size_t line) {
    const size_t begin = sections_.empty() ? 0 : sections_.back().end;
    if (line > begin) sections_.push_back({begin, line});
  }

  // `line` itself if nothing starts there.
  size_t island_end(size_t line) {
    const std::string_view text = document_[line];
    if (text.empty()) return line;
    if (text[0] == '{' || text[0] == '[') return json_end(line);
    if (text[0] == '<' && starts_like_html(text)) return html_end(line);
    size_t end = line;
    while (end < document_.size() && starts_file_patch(document_, end))
      end = read_file_patch(document_, end).lines.end;
    return end == line && is_separator(text) ? line + 1 : end;
  }

  size_t json_end(size_t line) {
    const std::string_view rest = document_.lines().slice({line, document_.size()});
    const std::string_view first = text::trim_right(document_[line]);
    // "[12:00:01] started" opens a line of a log.
    const bool may_be_json = text::contains("{[}],", first.substr(first.size() - 1));
    if (!may_be_json || false_starts_ == kMostFalseStarts || !starts_like_json(rest)) return line;
    const size_t length = text::JsonTree(rest).end();
    const auto offset = static_cast<size_t>(rest.data() - document_.text().data());
    if (length > 0) return document_.lines().line_at(offset + length - 1) + 1;
    ++false_starts_;
    return line;
  }

  size_t html_end(size_t line) const {
    for (; line < document_.size(); ++line) {
      const std::string_view text = text::trim_right(document_[line]);
      const size_t tag = text.rfind('<');
      if (tag != std::string_view::npos && starts_without_case(text.substr(tag), "</html>"))
        return line + 1;
    }
    return line;
  }

  const Document& document_;
  std::vector<text::LineRange> sections_;
  size_t false_starts_ = 0;
};

}  // namespace

std::vector<text::LineRange> split_sections(const Document& document) {
  return Splitter(document).split();
}

}  // namespace ctxfold::fold
