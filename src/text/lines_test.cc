#include "text/lines.h"

#include <gtest/gtest.h>

namespace ctxfold::text {
namespace {

TEST(Lines, AFinalNewlineStartsNoLine) {
  EXPECT_EQ(Lines("").size(), 0U);
  EXPECT_EQ(Lines("a\nb").size(), 2U);
  EXPECT_EQ(Lines("a\nb\n").size(), 2U);
  EXPECT_EQ(Lines("a\nb\n\n").size(), 3U);
  EXPECT_EQ(count_lines("a\nb"), 2U);
  EXPECT_EQ(count_lines("a\nb\n"), 2U);
}

TEST(Lines, SlicesAreExact) {
  const Lines lines("a\r\n\nlast");
  EXPECT_EQ(lines[0], "a\r");
  EXPECT_EQ(lines[2], "last");
  EXPECT_EQ(lines.slice({0, 2}), "a\r\n\n");
  EXPECT_EQ(lines.slice({1, 3}), "\nlast");
}

TEST(Lines, FindsTheLineOfAByte) {
  const Lines lines("ab\ncd\n");
  EXPECT_EQ(lines.line_at(2), 0U);
  EXPECT_EQ(lines.line_at(3), 1U);
  EXPECT_EQ(lines.line_at(99), 1U);
}

}  // namespace
}  // namespace ctxfold::text
