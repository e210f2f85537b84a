// The output of several commands, or data under a few lines of text: each section is folded by the
// strategy for its own kind.
#include <algorithm>
#include <deque>
#include <vector>

#include "fold/diff/patch.h"
#include "fold/document.h"
#include "fold/draft.h"
#include "fold/gate.h"
#include "fold/strategy.h"
#include "text/json_tree.h"
#include "text/strings.h"
#include "text/tokens.h"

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

// The end of the JSON value that starts at a line, or that line if there is none.
size_t json_end(const Document& document, size_t line, size_t& false_starts) {
  const std::string_view rest = document.lines().slice({line, document.size()});
  // "[12:00:01] started" opens a line of a log.
  const bool may_be_json = text::contains("{[}],", {&text::trim_right(document[line]).back(), 1});
  if (!may_be_json || false_starts == kMostFalseStarts || !starts_like_json(rest)) return line;
  const size_t length = text::JsonTree(rest).end();
  const auto offset = static_cast<size_t>(rest.data() - document.text().data());
  if (length > 0) return document.lines().line_at(offset + length - 1) + 1;
  ++false_starts;
  return line;
}

size_t html_end(const Document& document, size_t line) {
  for (; line < document.size(); ++line) {
    const std::string_view text = text::trim_right(document[line]);
    const size_t tag = text.rfind('<');
    if (tag != std::string_view::npos && text::starts_without_case(text.substr(tag), "</html>"))
      return line + 1;
  }
  return line;
}

// `line` itself if nothing starts there.
size_t island_end(const Document& document, size_t line, size_t& false_starts) {
  const std::string_view text = document[line];
  if (text.starts_with('{') || text.starts_with('[')) return json_end(document, line, false_starts);
  if (text.starts_with('<') && starts_like_html(text)) return html_end(document, line);
  size_t end = line;
  while (end < document.size() && starts_file_patch(document, end))
    end = read_file_patch(document, end).lines.end;
  return end == line && is_separator(text) ? line + 1 : end;
}

// Cuts a document around its JSON values, patches and HTML pages, and at the lines that people and
// tools put between outputs: "==> a.json <==", "--- tests ---", "$ ls", code fences. The ranges
// cover the document. None if it has no such place near its top, or very many.
std::vector<text::LineRange> split_sections(const Document& document) {
  std::vector<text::LineRange> sections;
  const auto cut = [&](size_t line) {
    const size_t begin = sections.empty() ? 0 : sections.back().end;
    if (line > begin) sections.push_back({begin, line});
  };
  for (size_t line = 0, false_starts = 0; line < document.size();) {
    if (sections.empty() ? line > kLatestFirstCut : sections.size() > kMostSections) return {};
    const size_t end = island_end(document, line, false_starts);
    if (end > line) {
      cut(line);
      cut(end);
    }
    line = std::max(end, line + 1);
  }
  cut(document.size());
  return sections;
}

constexpr size_t kSmallestSection = 600;
constexpr size_t kLeastStructuredPercent = 40;
constexpr size_t kMostFrameBytes = 400;
constexpr size_t kLargestView = 44'000;

// Logs and prose read better whole, and code is slow to recognise, so these kinds do not make a
// document mixed.
bool is_secondary(const Strategy& strategy) {
  return text::is_one_of(strategy.name, "code log text listing");
}

struct Section {
  Document document;
  std::unique_ptr<Content> content;
  std::optional<Draft> lossless;
};

class Mixed final : public Content {
 public:
  Mixed(const Document& document, Request request, const std::vector<text::LineRange>& ranges)
      : document_(document), request_(std::move(request)) {
    for (const text::LineRange range : ranges) sections_.push_back({document.section(range)});
  }

  // Gives a strategy to the sections that still lack one, and returns their bytes.
  size_t recognise(bool secondary) {
    size_t bytes = 0;
    for (Section& section : sections_) {
      if (section.document.text().size() < kSmallestSection) continue;
      for (const Strategy& strategy : strategies()) {
        if (section.content || strategy.recognise == recognise_mixed ||
            is_secondary(strategy) != secondary)
          continue;
        section.content = strategy.recognise(section.document, request_);
        if (section.content) bytes += section.document.text().size();
      }
    }
    return bytes;
  }

  std::optional<Draft> lossless() override {
    Draft draft;
    for (Section& section : sections_) {
      section.lossless = attempt(section, false);
      add(section, section.lossless, draft);
    }
    return draft;
  }

  // Each section has made its own round trip.
  bool round_trips(std::string_view /*view*/) override { return true; }

  std::optional<Draft> lossy() override {
    std::optional<Draft> draft = fold_sections();
    if (draft && render(document_, *draft).size() > kLargestView) {
      request_.strength = Strength::kAggressive;
      draft = fold_sections();
    }
    return draft;
  }

  // A source file or a page of documentation may quote data at length.
  bool is_data() const override {
    size_t frame_bytes = 0;
    for (const Section& section : sections_) {
      if (section.document[0].starts_with("```")) return false;
      if (section.content && !section.content->is_data()) return false;
      if (!section.content) frame_bytes += section.document.text().size();
    }
    return frame_bytes <= kMostFrameBytes;
  }

  // Each section answers for itself.
  bool is_noise() const override { return any_section(&Content::is_noise); }
  bool is_capped() const override { return any_section(&Content::is_capped); }

 private:
  bool any_section(bool (Content::*holds)() const) const {
    return std::ranges::any_of(sections_, [&](const Section& section) {
      return section.content && (*section.content.*holds)();
    });
  }

  // A section's fold, if it would pass the gate alone.
  std::optional<Draft> attempt(Section& section, bool lossy) const {
    if (!section.content) return std::nullopt;
    std::optional<Draft> draft = lossy ? section.content->lossy() : section.content->lossless();
    if (!draft || !keeps_the_floor(section.document, *section.content, *draft, request_))
      return std::nullopt;
    const std::string view = render(section.document, *draft);
    const size_t before = text::estimate_tokens(lossy && section.lossless
                                                    ? render(section.document, *section.lossless)
                                                    : section.document.text());
    const bool passes =
        saves_enough({}, before, text::estimate_tokens(view), lossy) &&
        (lossy ? section.content->well_formed(view) : section.content->round_trips(view));
    return passes ? draft : std::nullopt;
  }

  static void add(const Section& section, const std::optional<Draft>& folded, Draft& draft) {
    folded ? draft.append(*folded) : draft.keep(draft.position() + section.document.size());
  }

  std::optional<Draft> fold_sections() {
    Draft draft;
    bool hides = false;
    for (Section& section : sections_) {
      const bool may_drop = section.content && may_drop_lines(*section.content, request_);
      const std::optional<Draft> folded = may_drop ? attempt(section, true) : std::nullopt;
      hides = hides || folded;
      add(section, folded ? folded : section.lossless, draft);
    }
    return hides ? std::optional(std::move(draft)) : std::nullopt;
  }

  const Document& document_;
  Request request_;               // the sections' contents refer to it
  std::deque<Section> sections_;  // and to their documents, which must not move
};

}  // namespace

std::unique_ptr<Content> recognise_mixed(const Document& document, const Request& request) {
  if (document.text().size() < kSmallestSection) return nullptr;
  const std::vector<text::LineRange> ranges = split_sections(document);
  if (ranges.size() < 2) return nullptr;
  auto mixed = std::make_unique<Mixed>(document, request, ranges);
  if (100 * mixed->recognise(false) < kLeastStructuredPercent * document.text().size())
    return nullptr;
  mixed->recognise(true);
  return mixed;
}

}  // namespace ctxfold::fold
