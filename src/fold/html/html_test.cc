#include <gmock/gmock.h>

#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using testing::fold_text;
using ::testing::HasSubstr;
using testing::lines;
using ::testing::Not;
using testing::shown;
using text::concat;

std::string repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string page(std::string_view body) {
  return concat("<!doctype html>\n<title>Guide</title><style>", repeated("p{margin:1px 2px}", 300),
                "</style>\n", body, "<p>", lines(12, [](size_t) { return "Some closing words."; }));
}

TEST(Html, KeepsHeadingsLinksCodeListsAndTables) {
  EXPECT_THAT(
      fold_text(
          page("<H2>Set up<a href='#s'>¶</a></H2><p>Run <code>a &lt; b</code>,\n see <a "
               "href=/faq>the FAQ</a>."
               "<pre>if x:\n    <b>go</b>()</pre><ol "
               "start=3><li>One<ul><li>Inner</ul><li><del>Two</del></ol>"
               "<table><tr><th>Key<th>Use<tr><td><p>a|b<td>2<sup>8</sup><tr><td><td>none</table>"))
          .body,
      HasSubstr(
          "Title: Guide\n## Set up\nRun `a < b`, see [the FAQ](/faq).\n```\nif x:\n    go()\n```\n"
          "3. One\n  - Inner\n4. ~~Two~~\n|Key|Use|\n|a\\|b|2^8|\n||none|\n"));
}

TEST(Html, MarksTheLinesAroundTheMainContent) {
  EXPECT_THAT(fold_text(page("<script>\nlet a = '<p>';\n</script><div>Sign "
                             "in</div>\n<nav>Home</nav>\n<main><h1>Real</h1>"))
                  .body,
              HasSubstr("Title: Guide\n[… lines 5-6: outside the main text]\n# Real\n"));
}

TEST(Html, LeavesOutWhatNoReaderSees) {
  EXPECT_THAT(
      fold_text(page("<p>Pick<select><option>a</select><textarea>b</textarea> one<template>c"
                     "</template><noscript><img alt=d></noscript><iframe>e</iframe>"
                     "<pre>f<script>g</script><svg><text>h</text></svg></pre>"))
          .body,
      HasSubstr("Guide\nPick one\n```\nf\n```\n"));
}

TEST(Html, ALongPageKeepsItsHeadingsAndWhatMatches) {
  const std::string html = page(lines(40, [](size_t i) {
    return concat("<h2>Part ", i, "</h2>",
                  repeated("<p>A paragraph that says rather little.</p>", 60),
                  i == 25 ? "<p>Retries stop at 9." : "");
  }));
  EXPECT_THAT(fold_text(html).body, HasSubstr("## Part 39\n"));
  EXPECT_THAT(fold_text(html).body, Not(HasSubstr("Retries")));
  EXPECT_THAT(fold_text(html, {.query = text::Query("retries")}).body,
              HasSubstr("Retries stop at 9."));
}

TEST(Html, TemplatesAndSmallFilesAreReadExactly) {
  std::string html = testing::sample_html(30'000, 1);
  EXPECT_TRUE(fold_text(html, {}, {.data_only = true}).folded());
  html.insert(html.find("<main>"), "{% include 'menu' %}");
  EXPECT_EQ(fold_text(html, {}, {.data_only = true}).reason, "exact_read");
  EXPECT_EQ(fold_text(testing::sample_html(8'000, 1), {}, {.data_only = true}).reason,
            "exact_read");
}

TEST(Html, PagesThatCannotBeReadWellPassThrough) {
  const std::string attributes = lines(5'000, [](size_t i) { return concat('a', i, "=1"); });
  for (const std::string& html :
       {page(repeated("<div></span>", 50'000)), page("<p " + attributes + '>'), page("<p>caf\xE9"),
        "<html><div id=app></div><script>" + std::string(9'000, 'x') + "</script>"}) {
    EXPECT_EQ(shown(html), html);
  }
}

TEST(Html, ACellThatSpansRowsIsRepeatedInEach) {
  EXPECT_THAT(
      fold_text(page("<table><tr><td rowspan=\"3\">Pro<td>a<td rowspan=2>x<tr><td>b"
                     "<tr><td colspan=2>c<tr><td>Team<td>d<td>y</table>"
                     "<table><tr><td rowspan=9>e<td>f</table><table><tr><td>g<td>h</table>"))
          .body,
      HasSubstr("|Pro|a|x|\n|Pro|b|x|\n|Pro|c||\n|Team|d|y|\n|e|f|\n|g|h|\n"));
}

TEST(Html, IconsAndCheckBoxesKeepTheirMeaning) {
  EXPECT_THAT(
      fold_text(
          page("<table><tr><td><svg aria-label=\"included\"><path/></svg>"
               "<td><svg><title>no</title></svg><td><i class=\"fa fa-check\"></i>"
               "<td><img src=\"/a/cross.png\"><td><svg></svg><td></table>"
               "<ul><li><input type=\"checkbox\" checked> backup<li><input type=checkbox> move"
               "</ul><p><svg class=\"logo\"></svg>Plain"))
          .body,
      HasSubstr("|![included]|![no]|![icon fa fa-check]|![icon cross.png]|![icon]||\n"
                "- [x] backup\n- [ ] move\nPlain\n"));
}

TEST(Html, AFormulaKeepsItsOperators) {
  EXPECT_THAT(
      fold_text(
          page("<p><math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"
               "<p><math><mn>3</mn><mfrac><mn>1</mn><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow>"
               "</mfrac><mspace/><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></math>"
               "<p><span><math><semantics><mi>y</mi><annotation encoding=\"application/x-tex\">"
               "y_1</annotation></semantics></math></span><span aria-hidden=\"true\">y1</span>"
               "<p>101<sub>2</sub>"))
          .body,
      HasSubstr("1/2\n3(1/(a+1))sqrt(x^2)\n$y_1$\n101_2\n"));
}

}  // namespace
}  // namespace ctxfold::fold
