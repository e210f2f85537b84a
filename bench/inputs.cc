#include "inputs.h"

#include <cstring>

#include "testing/samples.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::bench {
namespace {

// `opening`, copies of `unit`, and `closing`. Each ~ in a copy becomes a word of its own.
Input repeated(std::string_view name, std::string opening, std::string unit,
               std::string closing = "") {
  return {name, [opening = std::move(opening), unit = std::move(unit),
                 closing = std::move(closing)](size_t bytes, uint64_t seed) {
            std::string text = opening;
            for (size_t words = seed; text.size() < bytes;) {
              for (const char c : unit)
                c == '~' ? text.append(testing::word(words++)) : text.append(1, c);
            }
            return text + closing;
          }};
}

std::string nest(std::string_view opener, std::string_view core, std::string_view closer,
                 size_t depth) {
  std::string text;
  for (size_t i = 0; i < depth; ++i) text += opener;
  text += core;
  for (size_t i = 0; i < depth; ++i) text += closer;
  return text;
}

// The depth grows with the size.
Input bottomless(std::string_view name, std::string opening, const char* opener, const char* core,
                 const char* closer, const char* closing) {
  return {name, [=, opening = std::move(opening)](size_t bytes, uint64_t /*seed*/) {
            const size_t depth = bytes / (std::strlen(opener) + std::strlen(closer));
            return opening + nest(opener, core, closer, depth) + closing;
          }};
}

// A sample with one more line, which holds most of the bytes.
Input with_huge_line(std::string_view name, std::string (*sample)(size_t, uint64_t),
                     std::string start, std::string unit, std::string end) {
  Input line = repeated(name, std::move(start), std::move(unit), std::move(end));
  return {name, [sample, line = std::move(line)](size_t bytes, uint64_t seed) {
            return sample(bytes / 10, seed) + line.generate(bytes - bytes / 10, seed);
          }};
}

std::vector<Input> huge_lines() {
  using namespace testing;
  return {
      with_huge_line("log_huge_line", sample_log, "ERROR ", "~ ", "\n"),
      with_huge_line("search_huge_line", sample_search, "dist/app.js:1:", "~();", "\n"),
      repeated("json_huge_line", "{\n\"text\": \"", "~\\n", "\"\n}\n"),
      with_huge_line("ndjson_huge_line", sample_ndjson, R"({"words":[)", "\"~\",", "0]}\n"),
      with_huge_line("csv_huge_line", sample_csv, "a,b,1,\"", "~, ", "\"\n"),
      with_huge_line("diff_huge_line", sample_diff,
                     "diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-a\n+", "~();",
                     "\n"),
      repeated("html_huge_line", "<!DOCTYPE html><html><body><p>", "The <b>~</b> is here. "),
      with_huge_line("code_huge_line", sample_python, "WORDS = [", "\"a word: ~\", ", "]\n"),
      repeated("prose_huge_line", "", "The ~ is sent on to the next depot. "),
      with_huge_line("mixed_huge_line", sample_mixed, "--- words ---\n[", "\"~\",", "0]\n"),
  };
}

// As deep as the parsers go, many times over; and deeper than they go.
std::vector<Input> deep_nesting() {
  const std::string page = "<!DOCTYPE html>\n<html><body>\n";
  const std::string source = "import { a } from \"./a\";\nexport function run() {\n";
  return {
      repeated("json_deep", "[\n", nest("{\"a\":[", "\"~\"", ",1]}", 60) + ",\n", "0]\n"),
      repeated("ndjson_deep", "", nest("{\"a\":", "\"~\"", "}", 120) + '\n'),
      repeated("html_deep", page, nest("<div>a <a href=\"#\">b</a>\n", "~", "</div>\n", 300)),
      repeated("code_deep", source + "}\n",
               "export function ~() {\n" + nest("if (ready) {\n", "~();\n", "}\n", 100) + "}\n"),
      bottomless("json_bottomless", "", "[\n", "0", "]", "\n"),
      bottomless("html_bottomless", page, "<div>\n", "a", "</div>", "\n"),
      bottomless("code_bottomless", source, "if (ready) {\n", "a();\n", "}\n", "}\n"),
  };
}

std::vector<Input> distinct_lines() {
  return {
      repeated("log_distinct", "", "2031-04-09T10:00:00Z INFO ~ ~ ~\n"),
      repeated("search_distinct", "", "src/~/~.c:12:~ = ~;\n"),
      repeated("json_distinct", "{\n", "\"~\": {\"~\": \"~\"},\n", "\"end\": 0}\n"),
      repeated("ndjson_distinct", "", "{\"~\":\"~\",\"error\":\"~\"}\n"),
      repeated("csv_distinct", "name,place,error\n", "~,~,~\n"),
      repeated("diff_distinct", "", "--- a/~.c\n+++ b/~.c\n@@ -1 +1 @@\n-~\n+~\n"),
      repeated("html_distinct", "<!DOCTYPE html>\n", "<h2>~</h2><a href=\"/~\">~</a>\n"),
      repeated("prose_distinct", "", "The ~ meets the ~ at the ~ today.\n\n"),
  };
}

}  // namespace

std::vector<Input> inputs() {
  std::vector<Input> all;
  for (const testing::SampleKind& kind : testing::sample_kinds()) {
    all.push_back({kind.name, kind.generate});
    if (kind.strategy == "code") all.back().bytes /= 10;  // the view of more would not fit
  }
  for (const std::vector<Input>& more : {huge_lines(), deep_nesting(), distinct_lines()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

}  // namespace ctxfold::bench
