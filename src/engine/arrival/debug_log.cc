#include "engine/arrival/debug_log.h"

#include <boost/json/serialize.hpp>
#include <tuple>
#include "platform/clock.h"
#include "platform/files.h"

namespace ctxfold::engine {

std::string record_trace(const config::Debug& debug, boost::json::object trace) {
  trace["time"] = platform::system_time();
  std::string json = serialize(trace);
  if (debug.to_file) {
    std::error_code error;
    std::filesystem::create_directories(debug.path.parent_path(), error);
    std::ignore = platform::write_private_file(debug.path, json + '\n', platform::Writing::kAppend);
  }
  return debug.to_metadata ? json : "";
}

}  // namespace ctxfold::engine
