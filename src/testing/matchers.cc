#include "testing/matchers.h"

#include <regex>

namespace ctxfold::testing {
namespace {

MATCHER_P(matches_somewhere, pattern, "has a match of " + ::testing::PrintToString(pattern)) {
  return std::regex_search(arg, std::regex(pattern));
}

}  // namespace

::testing::Matcher<const std::string&> has_match(const std::string& pattern) {
  return matches_somewhere(pattern);
}

}  // namespace ctxfold::testing
