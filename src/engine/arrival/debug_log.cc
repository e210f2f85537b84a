#include "engine/arrival/debug_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/json/serialize.hpp>
#include "platform/clock.h"

namespace ctxfold::engine {

std::string record_trace(const config::Debug& debug, boost::json::object trace) {
  trace["time"] = platform::system_time();
  std::string json = serialize(trace);
  if (debug.to_file) {
    std::error_code error;
    std::filesystem::create_directories(debug.path.parent_path(), error);
    const int file = open(debug.path.c_str(),
                          O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                          S_IRUSR | S_IWUSR);
    if (file >= 0) {
      const std::string line = json + '\n';
      [[maybe_unused]] const ssize_t written = write(file, line.data(), line.size());
      close(file);
    }
  }
  return debug.to_metadata ? json : "";
}

}  // namespace ctxfold::engine
