#include "serve/line_stream.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace ctxfold::serve {

LineStream::LineStream(size_t longest) : longest_(longest) { std::signal(SIGPIPE, SIG_IGN); }

std::optional<LineStream::Line> LineStream::read() {
  std::string().swap(line_);
  for (bool too_long = false;;) {
    const size_t end = unread_.find('\n');
    const std::string_view part = unread_.substr(0, end);
    too_long = too_long || line_.size() + part.size() > longest_;
    if (too_long) std::string().swap(line_);
    if (end != std::string_view::npos) {
      unread_.remove_prefix(end + 1);
      if (too_long) return Line{.too_long = true};
      return Line{line_.empty() ? part : std::string_view(line_.append(part))};
    }
    if (!too_long) line_ += part;
    ssize_t count = 0;
    do {
      count = ::read(STDIN_FILENO, chunk_.data(), chunk_.size());
    } while (count < 0 && errno == EINTR);
    unread_ = {chunk_.data(), count > 0 ? static_cast<size_t>(count) : 0};
    if (count <= 0) return line_.empty() ? std::nullopt : std::optional(Line{line_});
  }
}

bool LineStream::has_input() const {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return !unread_.empty() || poll(&input, 1, 0) != 0;
}

bool LineStream::write(std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

}  // namespace ctxfold::serve
