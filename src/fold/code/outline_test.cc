#include "fold/code/outline.h"

#include <gmock/gmock.h>

#include <string>

namespace ctxfold::fold {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<size_t> named_lines(std::string_view path, std::string_view source) {
  std::vector<size_t> lines;
  for (const Declaration& declaration : outline(path, source)) lines.push_back(declaration.line);
  return lines;
}

TEST(Outline, GivesTheNamingLineAndTheEnd) {
  EXPECT_THAT(outline("shop/cart.py",
                      "import os\n\nclass Cart:\n    @property\n    def total(self):\n"
                      "        def add(a):\n            return a\n        return 1\n\n"
                      "def empty():\n    pass\n"),
              ElementsAre(Declaration{2, 7}, Declaration{4, 7}, Declaration{9, 10}));
}

TEST(Outline, KnowsEachLanguage) {
  EXPECT_THAT(named_lines("a.js", "const n = 1;\nconst f = () => {\n};\nfunction g() {}\n"),
              ElementsAre(1, 3));
  EXPECT_THAT(named_lines("a.ts", "type A = 1;\ninterface B {}\nclass C {\n  m(): void {}\n}\n"),
              ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(named_lines("a.tsx", "\nexport const App = () => <p>hi</p>;\n"), ElementsAre(1));
  EXPECT_THAT(named_lines("a.go", "package a\ntype T struct{}\nfunc (t T) M() {\n}\n"),
              ElementsAre(1, 2));
  EXPECT_THAT(named_lines("a.rs", "struct S;\nimpl S {\n    fn f() {}\n}\n"), ElementsAre(0, 1, 2));
  EXPECT_THAT(named_lines("A.java", "class A {\n  @Override\n  void f() {}\n}\n"),
              ElementsAre(0, 2));
  EXPECT_THAT(named_lines("a.c", "struct p *q;\nstatic int\nf(void) {\n}\n"), ElementsAre(2));
  EXPECT_THAT(named_lines("A.CPP", "namespace n {\r\nint f() { return 1; }\r\n}\r\n"),
              ElementsAre(0, 1));
  EXPECT_THAT(named_lines("notes.txt", "def f():\n    pass\n"), IsEmpty());
}

TEST(Outline, ReadsMethodsCutOutOfAClass) {
  EXPECT_THAT(named_lines("a.ts",
                          "      x += 1;\n    }\n    if (x) {\n      go();\n    }\n  }\n\n"
                          "  async save(id: string): Promise<void> {\n    await put(id);\n  }\n"
                          "  load(id: string) {\n    if (id) {\n      get(id);\n"),
              ElementsAre(7, 10));
}

TEST(Outline, ReadsAFragmentThatStartsInADocstring) {
  EXPECT_THAT(named_lines("a.py",
                          "        of the cart.\n        \"\"\"\n        return 1\n\n"
                          "    def clear(self):\n        \"\"\"Empties it.\"\"\"\n\n"
                          "def main():\n    run(\n"),
              ElementsAre(4, 7));
}

TEST(Outline, IsNotMisledByStringsCallbacksOrContainersWithBrackets) {
  EXPECT_THAT(named_lines("a.go", "func a() {\n\tx := `{\n}\n`\n}\n\nfunc b() {\n\tc()\n}\n"),
              ElementsAre(0, 6));
  EXPECT_THAT(
      named_lines("a.py", "def a():\n    x = \"\"\"\ndef no():\n\"\"\"\n\ndef b():\n    c()\n"),
      ElementsAre(0, 5));
  EXPECT_THAT(named_lines("a.js", "describe('x', () => {\n  function f() {\n    g();\n  }\n});\n"),
              ElementsAre(1));
  EXPECT_THAT(named_lines("a.rs", "pub(crate) mod m {\n    fn f() {\n        g();\n    }\n}\n"),
              ElementsAre(0, 1));
  EXPECT_THAT(outline("a.c", "int f(struct p *q)\n{\n  return 1;\n}\n"),
              ElementsAre(Declaration{0, 3}));
}

TEST(Outline, IsNotMisledByLabelsCommentsOrCalls) {
  EXPECT_THAT(
      outline("a.go", "func a() {\n\tx := \"a `b\"\nagain:\n\tb()\n}\n/*\nfunc no() {\n*/\n"),
      ElementsAre(Declaration{0, 4}));
  EXPECT_THAT(
      named_lines("a.js", "fn(a)\nget(a).then((b) => {\n});\ntype = 1;\nconst f = a => a;\n"),
      ElementsAre(4));
  EXPECT_THAT(outline("a.cc", "namespace n {\nint f() { return 1; }\n}\n").at(1),
              (Declaration{1, 1}));
  EXPECT_THAT(named_lines("A.java", "interface A {\n  int size(int a);\n  int N = f(1);\n}\n"),
              ElementsAre(0, 1));
}

TEST(Outline, SurvivesSyntaxErrors) {
  EXPECT_THAT(named_lines("a.go", "func a() {\n\tx := := 1\n}\n\nfunc b() {\n}\n"),
              ElementsAre(0, 4));
  for (const char filler : {'(', '{', '"', '<'})
    EXPECT_THAT(named_lines("a.cc", std::string(20'000, filler)), IsEmpty());
}

}  // namespace
}  // namespace ctxfold::fold
