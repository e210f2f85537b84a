#include "calls/paths.h"

#include <gtest/gtest.h>

namespace ctxfold::calls {
namespace {

TEST(Paths, ANormalPathStaysAsItIs) {
  EXPECT_EQ(normalise_path(R"(C:\Work\..\A.c)", "/project"), "c:/a.c");
  for (const char* path : {"./a/../b.c", R"(C:\Work\A.c)", R"(~/../C:\)"}) {
    const std::string normal = normalise_path(path, "/project");
    EXPECT_EQ(normalise_path(normal, ""), normal);
  }
}

TEST(Paths, EverySpellingOfAWindowsPathIsTheSame) {
  for (const char* path :
       {R"(C:\Work\Src\A.c)", "c:/work/src/a.c", R"(src\.\a.C)", "/c/Work/src/a.c",
        R"(\Work\src\a.c)", R"(\\?\C:\Work\src\a.c)", R"(..\..\work\src\a.c)"})
    EXPECT_EQ(normalise_path(path, R"(C:\Work\)"), "c:/work/src/a.c") << path;
  EXPECT_EQ(normalise_path(R"(\\Box\Share\A.c)", "C:/Work"), "//box/share/a.c");
  EXPECT_EQ(normalise_path("/c/A.c", "/work"), "/c/A.c");
}

}  // namespace
}  // namespace ctxfold::calls
