#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace ctxfold::report {

// One line of valid UTF-8, with 17.3 where Boost would write 1.73E1.
std::string json_text(const boost::json::value& value);

}  // namespace ctxfold::report
