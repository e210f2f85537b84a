// Whole HTML documents: the main content as Markdown, with its headings, links, code and tables.
#include <algorithm>

#include "fold/budget.h"
#include "fold/draft.h"
#include "fold/gate.h"
#include "fold/html/blocks.h"
#include "fold/strategy.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

using Kind = PageBlock::Kind;

constexpr size_t kLargestPage = 4 << 20;
constexpr size_t kContentBytes = 28'000;
constexpr size_t kLargestContent = 36'000;
// A page with less text is drawn by its scripts, which are then what there is to read.
constexpr size_t kLeastContent = 100;
// A smaller file is likely to be written by hand, and about to be edited.
constexpr size_t kSmallestDataFile = 16'000;
constexpr size_t kMostMatchesOfATerm = 12;
constexpr size_t kWidestBlock = 6'000;

// Keeps the `floor`, what matches the query, the headings, then as much of the start of each
// section as there is room for.
std::vector<bool> choose_blocks(const std::vector<PageBlock>& blocks, const text::Query& query,
                                const std::vector<text::LineRange>& floor, size_t budget) {
  const auto cost = [&](size_t i) {
    const std::string_view shown = std::string_view(blocks[i].text).substr(0, kWidestBlock);
    return std::max(shown.size() + 1, kLeastLineCost * text::count_lines(shown));
  };
  std::vector<uint64_t> hits;
  std::vector<size_t> sections{0};
  for (size_t i = 0; i < blocks.size(); ++i) {
    hits.push_back(query.hits(blocks[i].text));
    if (blocks[i].kind == Kind::kHeading) sections.push_back(0);
    sections.back() += cost(i);
  }
  std::vector<bool> kept(blocks.size(), fair_share(sections, budget) == SIZE_MAX);
  const auto take = [&](size_t i, size_t price) {
    if (kept[i] || price > budget) return;
    budget -= price;
    kept[i] = true;
  };
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (overlaps(floor, blocks[i].lines)) take(i, std::min(budget, cost(i)));
  }
  const std::vector<bool> matches = text::telling_matches(hits, kMostMatchesOfATerm);
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (matches[i]) take(i, cost(i) + kMarkCost);
    // A heading that matches is asked about for what stands under it.
    if (i > 0 && matches[i - 1] && blocks[i - 1].kind == Kind::kHeading) take(i, cost(i));
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].kind == Kind::kHeading) take(i, cost(i) + kMarkCost);
  }
  constexpr size_t kLeastShare = 300;
  const size_t share = std::max(kLeastShare, fair_share(sections, budget));
  for (size_t i = 0, used = 0; i < blocks.size(); ++i) {
    used = blocks[i].kind == Kind::kHeading ? 0 : used + cost(i);
    if (used <= share) take(i, cost(i));
  }
  // Whatever the budget, a block keeps its heading and a row its table's first row.
  for (size_t i = 0, heading = 0, first_row = 0; i < blocks.size(); ++i) {
    if (blocks[i].kind == Kind::kHeading) heading = i;
    if (i == 0 || blocks[i].kind != Kind::kRow || blocks[i - 1].kind != Kind::kRow) first_row = i;
    if (kept[i]) kept[heading] = kept[first_row] = true;
  }
  return kept;
}

// Outside scripts, whose own syntax is much the same.
bool has_template_syntax(std::string_view page) {
  while (!page.empty()) {
    const std::string_view markup = page.substr(0, page.find("<script"));
    if (text::contains_any(markup, {"{{", "{%", "<?php", "<?=", "<%", " th:"})) return true;
    page.remove_prefix(std::min(page.find("</script", markup.size()), page.size()));
  }
  return false;
}

class Html final : public Content {
 public:
  Html(const Document& document, const Request& request) : document_(document), request_(request) {}

  std::optional<Draft> lossy() override {
    const std::string_view page = document_.text();
    // The parser would replace the letters of another encoding.
    if (page.size() > kLargestPage || !text::is_valid_utf8(page)) return std::nullopt;
    const std::shared_ptr<const HtmlNode> root = parse_html(page);
    if (root == nullptr) return std::nullopt;
    const std::vector<PageBlock> blocks = page_blocks(*root);
    size_t bytes = 0;
    for (const PageBlock& block : blocks) bytes += block.text.size();
    if (bytes < kLeastContent) return std::nullopt;

    // The text of a page that the host would send whole stays whole.
    const bool may_shorten = request_.is_cut() || request_.asked_for_less;
    const size_t budget =
        may_shorten ? std::min(kLargestContent, request_.scaled(kContentBytes)) : SIZE_MAX / 2;
    Draft draft;
    draft.note("HTML as Markdown, without scripts, styles and controls");
    const auto floor = request_.folds_answers() ? std::vector<text::LineRange>()
                                                : host_lines_in(document_, request_);
    const std::vector<bool> kept = choose_blocks(blocks, request_.query, floor, budget);
    draft.recode(document_.size(), write(blocks, kept, bytes > budget, draft.omitted));
    return draft;
  }

  bool is_data() const override {
    // Pages that show template code escape it or put it in <code>, after the head.
    const std::string_view top = document_.text().substr(0, kSmallestDataFile);
    return top.size() == kSmallestDataFile && !has_template_syntax(top);
  }

  // The markup is, around text that is kept.
  bool is_noise() const override { return true; }

 private:
  std::string mark(text::LineRange lines, std::string_view note) const {
    const size_t end = std::min(lines.end, document_.size());
    return gap_mark(document_, {std::min(lines.begin, end - 1), end}, note);
  }

  std::string write(const std::vector<PageBlock>& blocks, const std::vector<bool>& kept, bool clip,
                    std::vector<text::LineRange>& omitted) const {
    std::string out;
    const auto is_shown = [&](size_t i) { return kept[i] && blocks[i].kind != Kind::kOmitted; };
    for (size_t i = 0; i < blocks.size();) {
      if (is_shown(i)) {
        const PageBlock& block = blocks[i++];
        const std::string_view shown =
            text::first_bytes(block.text, clip ? kWidestBlock : SIZE_MAX);
        text::append(out, shown, shown.size() < block.text.size() ? mark(block.lines, "") : "",
                     '\n');
        if (shown.size() < block.text.size()) omitted.push_back(block.lines);
        continue;
      }
      text::LineRange lines = blocks[i].lines;
      bool content = false;
      for (; i < blocks.size() && !is_shown(i); ++i) {
        lines = {std::min(lines.begin, blocks[i].lines.begin),
                 std::max(lines.end, blocks[i].lines.end)};
        if (blocks[i].kind == Kind::kOmitted) continue;
        content = true;
        omitted.push_back(blocks[i].lines);
      }
      if (!lines.empty())
        text::append(out, mark(lines, content ? "" : "outside the main text"), '\n');
    }
    return out;
  }

  const Document& document_;
  const Request& request_;
};

}  // namespace

bool starts_like_html(std::string_view text) {
  constexpr size_t kExaminedBytes = 2048;
  text = text::trim_left(text.substr(0, kExaminedBytes));
  while (text.starts_with("<?xml") || text.starts_with("<!--")) {
    const std::string_view closer = text[1] == '?' ? "?>" : "-->";
    const size_t end = text.find(closer);
    if (end == std::string_view::npos) return false;
    text = text::trim_left(text.substr(end + closer.size()));
  }
  return text::starts_without_case(text, "<!doctype html") ||
         text::starts_without_case(text, "<html");
}

std::unique_ptr<Content> recognise_html(const Document& document, const Request& request) {
  return starts_like_html(document.text()) ? std::make_unique<Html>(document, request) : nullptr;
}

}  // namespace ctxfold::fold
