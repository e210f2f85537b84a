#include "fold/html/dom.h"

#include <gtest/gtest.h>

#include <map>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// The line on which each text starts, and each image by its alt text.
std::map<std::string, size_t> starting_lines(std::string_view html) {
  const auto root = parse_html(html);
  std::map<std::string, size_t> lines;
  for_each_node(*root, [&](const HtmlNode& node) {
    const std::string_view name = is_text(node) ? characters_of(node) : attribute(node, "alt");
    if (!text::is_blank(name)) lines.emplace(text::trim(name), first_line_of(node));
    return true;
  });
  return lines;
}

TEST(Dom, KnowsTheLinesOfWhatTheParserMoves) {
  const std::map<std::string, size_t> expected{{"a & b", 0}, {"code", 2},  {"stray", 4},
                                               {"cell", 5},  {"image", 6}, {"bold", 8}};
  EXPECT_EQ(starting_lines("<p>a &amp; b\n<pre>\ncode</pre\n><table\n>stray<tr><td\n>cell</td>\n"
                           "<img alt=image></table>\n<b><p\n>bold</b>"),
            expected);
}

TEST(Dom, KnowsTheLinesOfALongPage) {
  std::string page;
  for (size_t i = 0; i < 9'000; ++i) text::append(page, "<p class=a>line ", i, "\r</p>\n");
  const std::map<std::string, size_t> lines = starting_lines(page);
  for (size_t i = 0; i < 9'000; ++i) ASSERT_EQ(lines.at(text::concat("line ", i)), i);
}

TEST(Dom, RefusesMarkupThatMultipliesItself) {
  std::string reopened = "<p><b title='" + std::string(5'000, 'x') + "'>";
  std::string joined;
  for (int i = 0; i < 20'000; ++i) {
    reopened += "<p>a";
    joined += "text</x>";
  }
  EXPECT_EQ(parse_html(reopened), nullptr);
  EXPECT_EQ(parse_html(joined), nullptr);
}

}  // namespace
}  // namespace ctxfold::fold
