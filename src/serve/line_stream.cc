#include "serve/line_stream.h"

#include "platform/process.h"

namespace ctxfold::serve {

LineStream::LineStream(size_t longest) : longest_(longest) { platform::survive_closed_output(); }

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
    unread_ = platform::read_input(chunk_);
    if (unread_.empty()) return line_.empty() ? std::nullopt : std::optional(Line{line_});
  }
}

bool LineStream::has_input(std::chrono::milliseconds patience) const {
  return !unread_.empty() || platform::has_input(patience);
}

bool LineStream::write(std::string line) {
  line += '\n';
  return platform::write_output(line);
}

}  // namespace ctxfold::serve
