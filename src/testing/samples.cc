#include "testing/samples.h"

#include <array>
#include <random>

#include "text/strings.h"

namespace ctxfold::testing {
namespace {

// Fills in templates: %t is the next tracer, %n a number, %w a word, %s a sentence and %c a time.
class Author {
 public:
  explicit Author(uint64_t seed) : random_(seed) {}

  size_t below(size_t bound) { return random_() % bound; }
  size_t size() const { return text_.size(); }
  std::string take() { return std::move(text_); }

  void write(std::string_view pattern, size_t times = 1) {
    for (; times > 0; --times) {
      for (size_t i = 0; i < pattern.size(); ++i)
        pattern[i] == '%' ? fill(pattern[++i]) : text_.push_back(pattern[i]);
    }
  }

  void write_either(size_t one_in, std::string_view rare, std::string_view common) {
    write(below(one_in) == 0 ? rare : common);
  }

 private:
  void fill(char field) {
    static constexpr auto kWords = std::to_array<std::string_view>(
        {"parcel", "route", "depot", "driver", "label", "weight", "window", "ledger", "carrier",
         "pallet", "invoice", "harbour", "customs", "manifest", "schedule", "courier", "zone"});
    const auto two_digits = [](size_t value) { return text::concat(value / 10 % 10, value % 10); };
    if (field == 't') text::append(text_, kTracerPrefix, ++tracers_);
    if (field == 'n') text::append(text_, 1 + below(300));
    if (field == 'w') text_ += kWords[below(kWords.size())];
    if (field == 's')
      write_either(6, "Each café %w waits for the %w of its %w as %t.",
                   "The %w sends a %w to the next %w when %t is due.");
    if (field == 'c') {
      seconds_ += below(3);
      text::append(text_, "2031-04-09T", two_digits(seconds_ / 3600 % 24), ':',
                   two_digits(seconds_ / 60 % 60), ':', two_digits(seconds_ % 60), 'Z');
    }
  }

  std::mt19937_64 random_;
  std::string text_;
  size_t tracers_ = 0;
  size_t seconds_ = 0;
};

// Each of these writes until the text has `end` bytes.

void write_log(Author& author, size_t end) {
  while (author.size() < end) {
    author.write_either(90, "%c ERROR [%w] request %t failed: connection refused\n",
                        "%c INFO [%w] served request %t in %nms\n");
  }
}

void write_test_run(Author& author, size_t end) {
  author.write(
      "============================= test session starts ==============================\n");
  while (author.size() < end) author.write("tests/test_%w.py::test_%t PASSED\n");
  author.write(
      "=================================== FAILURES ===================================\n"
      "    def test_%t():\n>       assert total() == %n\nE       AssertionError: %t\n\n"
      "========================= 1 failed, %n passed in 2.31s =========================\n");
}

void write_search(Author& author, size_t end) {
  for (size_t file = 0; author.size() < end; ++file) {
    author.write(
        text::concat("services/shipping/src/part_", file, ".ts:%n:  const %w = find(%t);\n"),
        1 + author.below(9));
  }
}

void write_record(Author& author) {
  author.write(R"({"id":"%t","serial":9007199254740%n,"kind":"parcel","price":%n.10,)");
  author.write_either(60, R"("state":"error: %w lost",)", R"("state":"sent",)");
  author.write_either(5, "", R"("note":null,)");
  author.write_either(9, R"("about":"%s %s %s \"%w\"\n%s %s %s %s",)", R"("about":"",)");
  author.write(R"("owner":{"name":"%w é","tags":["%w","%t"]}})");
}

void write_records(Author& author, size_t end, std::string_view separator) {
  for (write_record(author); author.size() < end; write_record(author)) author.write(separator);
}

void write_json(Author& author, size_t end) {
  author.write("{\n  \"cursor\": \"%t\",\n  \"items\": [\n    ");
  write_records(author, end, ",\n    ");
  author.write("\n  ],\n  \"next\": \"%t\"\n}\n");
}

void write_json_line(Author& author, size_t end) {
  author.write("[");
  write_records(author, end, ",");
  author.write("]");
}

void write_ndjson(Author& author, size_t end) {
  write_records(author, end, "\n");
  author.write("\n");
}

void write_csv(Author& author, size_t end) {
  author.write("id,kind,weight,note\n");
  while (author.size() < end)
    author.write_either(20, "%t,%w,%n,\"%w, \"\"%w\"\"\nand %t\"\n", "%t,%w,%n,on time\n");
}

void write_markdown_table(Author& author, size_t end) {
  author.write("| Id          | Kind        | Weight |\n|-------------|-------------|-------:|\n");
  while (author.size() < end) author.write("| %t       | %w      | %n    |\n");
}

void write_diff(Author& author, size_t end) {
  for (size_t file = 0; author.size() < end; ++file) {
    const std::string path = text::concat("part_", file, file % 3 == 0 ? "/yarn.lock" : "/main.c");
    author.write(text::concat("diff --git a/", path, " b/", path,
                              "\nindex 3f1a%n..9c2e%n 100644\n--- a/", path, "\n+++ b/", path,
                              '\n'));
    author.write("@@ -%n,5 +%n,5 @@\n %w = %t;\n \n-%w = old(%t);\n+%w = new(%t);\n %w = %n;\n }\n",
                 file % 3 == 0 ? 30 : 1 + author.below(12));
  }
}

void write_html(Author& author, size_t end) {
  author.write(
      "<!DOCTYPE html>\n<html><head><title>%t</title>\n<script>\nlet a = 1 < "
      "2;\n</script>\n</head><body>\n<nav>\n");
  author.write("<a class=\"menu-link\" href=\"/%w\">%t</a>\n", 12);
  author.write("</nav>\n<main>\n");
  while (author.size() < end) {
    author.write("<h2 id=\"%w\" class=\"title\">%t</h2>\n");
    author.write(
        "<div class=\"row wide\"><p class=\"body-text\">%s &amp;\n<a "
        "href=\"/%w/%n\">%t</a></p></div>\n",
        1 + author.below(5));
    author.write_either(2, "<pre><code>run(%t)\n  stop(%t)</code></pre>\n",
                        "<table><tr><td>%t<td>%n</table>\n");
  }
  author.write("</main>\n<footer>%t</footer></body></html>\n");
}

void write_python(Author& author, size_t end) {
  author.write("from shipping import %t\n");
  while (author.size() < end) {
    author.write("\n\ndef %t(self, %w):\n");
    author.write_either(2, "    \"\"\"%s\n\n    %s\n    \"\"\"\n", "");
    author.write("    self.%w = measure(%t, %n)\n", 1 + author.below(20));
    author.write_either(8, "    raise ValueError(%t)\n", "    return %t\n");
  }
}

void write_typescript(Author& author, size_t end) {
  author.write("import { %t } from \"./shipping\";\n");
  while (author.size() < end) {
    author.write("\nexport function %t(%w: number): string {\n");
    author.write("  this.%w = measure(%t, %n);\n", 1 + author.below(20));
    author.write_either(8, "  throw new Error(%t);\n}\n", "  return %t;\n}\n");
  }
}

void write_prose(Author& author, size_t end) {
  static constexpr auto kBlocks = std::to_array<std::string_view>(
      {"## About the %w %t\n\n", "%s %s %s %s %s\n\n", "%s\nSo the %w is %t. %s\n%s\n\n",
       "- %s %s\n- %s\n\n",
       "包裹在 %t 到达仓库之后会被称重。司机随后按照路线 %t 把它送到下一个站点。\n\n",
       "```\nship --%w %t\n```\n\n"});
  for (author.write("# %t\n\n%s %s\n\n"); author.size() < end;)
    author.write(kBlocks[author.below(kBlocks.size())]);
}

void write_mixed(Author& author, size_t end) {
  author.write("--- parcels ---\n");
  write_json(author, end / 2);
  author.write("--- weights ---\n");
  write_csv(author, end * 3 / 4);
  author.write("--- log ---\n");
  write_log(author, end);
}

std::string generate(void (*write)(Author&, size_t), size_t bytes, uint64_t seed) {
  Author author(seed);
  write(author, bytes);
  return author.take();
}

}  // namespace

std::string sample_log(size_t bytes, uint64_t seed) { return generate(write_log, bytes, seed); }
std::string sample_test_run(size_t bytes, uint64_t seed) {
  return generate(write_test_run, bytes, seed);
}
std::string sample_search(size_t bytes, uint64_t seed) {
  return generate(write_search, bytes, seed);
}
std::string sample_json(size_t bytes, uint64_t seed) { return generate(write_json, bytes, seed); }
std::string sample_json_line(size_t bytes, uint64_t seed) {
  return generate(write_json_line, bytes, seed);
}
std::string sample_ndjson(size_t bytes, uint64_t seed) {
  return generate(write_ndjson, bytes, seed);
}
std::string sample_csv(size_t bytes, uint64_t seed) { return generate(write_csv, bytes, seed); }
std::string sample_markdown_table(size_t bytes, uint64_t seed) {
  return generate(write_markdown_table, bytes, seed);
}
std::string sample_diff(size_t bytes, uint64_t seed) { return generate(write_diff, bytes, seed); }
std::string sample_html(size_t bytes, uint64_t seed) { return generate(write_html, bytes, seed); }
std::string sample_python(size_t bytes, uint64_t seed) {
  return generate(write_python, bytes, seed);
}
std::string sample_typescript(size_t bytes, uint64_t seed) {
  return generate(write_typescript, bytes, seed);
}
std::string sample_prose(size_t bytes, uint64_t seed) { return generate(write_prose, bytes, seed); }
std::string sample_mixed(size_t bytes, uint64_t seed) { return generate(write_mixed, bytes, seed); }

std::span<const SampleKind> sample_kinds() {
  static constexpr auto kKinds = std::to_array<SampleKind>({
      {"log", "log", sample_log},
      {"test_run", "log", sample_test_run},
      {"search", "search", sample_search},
      {"json", "json", sample_json},
      {"json_line", "json", sample_json_line},
      {"ndjson", "ndjson", sample_ndjson},
      {"csv", "table", sample_csv},
      {"markdown_table", "table", sample_markdown_table},
      {"diff", "diff", sample_diff},
      {"html", "html", sample_html},
      {"python", "code", sample_python},
      {"typescript", "code", sample_typescript},
      {"prose", "text", sample_prose},
      {"mixed", "mixed", sample_mixed},
  });
  return kKinds;
}

}  // namespace ctxfold::testing
