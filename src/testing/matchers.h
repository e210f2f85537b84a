#pragma once

#include <gmock/gmock.h>

#include <string>

namespace ctxfold::testing {

// GoogleTest's own regular expressions have no brackets on Windows. These are ECMAScript's.
::testing::Matcher<const std::string&> has_match(const std::string& pattern);

}  // namespace ctxfold::testing
