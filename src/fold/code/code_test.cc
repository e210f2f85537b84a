#include <gmock/gmock.h>

#include <future>

#include "fold/code/syntax.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using testing::fold_text;
using ::testing::HasSubstr;
using testing::lines;
using testing::shown;
using text::concat;

std::string steps(std::string_view indent, std::string_view end) {
  return lines(60, [&](size_t i) {
    return concat(indent, "total = combine(total, weight_of_part(", i, "))", end);
  });
}

TEST(Code, PythonKeepsDecoratorsSignaturesAndSummaries) {
  const std::string body = steps("        ", "");
  const std::string source = concat(
      "import os\nfrom x import y\n\nclass Cart:\n    @cached\n    def total(self,\n              "
      "tax):\n",
      "        \"\"\"Adds it all up.\n\n        At length.\n        \"\"\"\n", body,
      "\n    def plain(self):\n", body, "\n    def short(self):\n        return 1\n");
  EXPECT_THAT(shown(source),
              ::testing::StartsWith("import os\nfrom x import y\n\nclass Cart:\n    @cached\n    "
                                    "def total(self,\n              tax):\n"
                                    "        \"\"\"Adds it all up.\n        \"\"\"  # [… lines "
                                    "9-71]\n\n    def plain(self):\n"
                                    "        ...  # [… lines 74-133]\n\n    def short(self):\n     "
                                    "   return 1\n# [ctxfold: code"));
}

TEST(Code, FoldsBracedBodiesInEachLanguage) {
  const std::vector<std::pair<std::string, std::string>> frames{
      {"const a = require('a');\nconst f = function () {\n", "};\n"},
      {"export type A = 1;\nexport const f = <T>(a: T): void => {\n", "};\n"},
      {"const p = <p>hi</p>;\nexport function f(a: A) {\n", "}\n"},
      {"package a\nfunc g() {}\nfunc f() {\n", "}\n"},
      {"use a::b;\npub fn f() {\n", "}\n"},
      {"package a;\npublic class A { void f() {\n", "}}\n"},
      {"#include <a.h>\nint f(int new) {\n", "}\n"},
      {"#include <a>\ntemplate <class T> void A<T>::f() {\n", "}\n"}};
  for (const auto& [opening, closing] : frames) {
    const std::string body = lines(40, [](size_t i) {
      return concat("  total = combine(total, weight_of_part(", i, "), 1, 2);");
    });
    const std::string view = shown(concat(opening, body, closing));
    EXPECT_THAT(view, ::testing::StartsWith(opening + "  // [… lines "));
    EXPECT_THAT(view, HasSubstr("]\n" + closing + "// [ctxfold: code"));
  }
}

std::string functions(std::string_view last_statement) {
  const std::string body = steps("  ", ";");
  return concat("// Carts.\n\n\n\nfunction first() {\n", body, "}\nfunction second() {\n", body,
                last_statement, "\n}\n");
}

TEST(Code, FunctionsAboutErrorsSecurityOrTheQueryStayWhole) {
  for (const char* statement :
       {"  throw new Oops();", "  check(userPassword);", "  applyCoupon();"}) {
    const std::string view =
        fold_text(functions(statement), {.query = text::Query("the coupon")}).body;
    EXPECT_THAT(
        view,
        HasSubstr("function first() {\n  // [… lines 6-65]\n}\nfunction second() {\n  total"));
    EXPECT_THAT(view, HasSubstr(statement));
  }
}

TEST(Code, BrokenCodeAndFileReadsStayExact) {
  EXPECT_EQ(shown(functions("  if (")), functions("  if ("));
  EXPECT_TRUE(fold_text(functions("")).folded());
  EXPECT_FALSE(fold_text(functions(""), {}, {.data_only = true}).folded());
}

TEST(Code, GivesUpEarlyOnUnbalancedSourceAndAtTheSamePlaceOnAnyThread) {
  const std::string source = lines(
      20'000, [](size_t i) { return concat("int f", i, "(a<b<c<d, (x) {\n  return a < b ? (c;"); });
  const auto parse = [&] {
    return SyntaxTree(guess_grammars(Document(source)).at(0), source).bytes_parsed();
  };
  auto beside = std::async(std::launch::async, parse);
  const size_t reached = parse();
  EXPECT_LT(reached, source.size() / 100);
  EXPECT_EQ(beside.get(), reached);
}

TEST(Code, ParsesDenseSoundSourceToItsEnd) {
  const std::string source = lines(2'000, [](size_t i) {
    return concat("int f", i, "(int a) { return g(a, 1) * h<int>(a + 2, b[3]); }");
  });
  EXPECT_TRUE(SyntaxTree(guess_grammars(Document(source)).at(0), source).is_clean());
}

}  // namespace
}  // namespace ctxfold::fold
