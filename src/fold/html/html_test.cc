#include <gmock/gmock.h>

#include "fold/html/screen.h"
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

TEST(Html, OnlyAttributesThatNothingReadsAreEmptied) {
  EXPECT_EQ(screen_html(R"(<a class="x" HREF="/a" style="b"><div class="toc" title="{{ c }}">)"),
            R"(<a class="" HREF="/a" style=""><div class="toc" title="{{ c }}">)");
  for (const char* tag : {R"(<img alt='a b="c"'>)", R"(<a href=/a?b="c">)", "<p title=\"a\nb\">"})
    EXPECT_EQ(screen_html(tag), tag);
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

}  // namespace
}  // namespace ctxfold::fold
