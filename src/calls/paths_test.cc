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

}  // namespace
}  // namespace ctxfold::calls
