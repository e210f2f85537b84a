#include "text/joined_frames.h"

#include <algorithm>

#include "text/strings.h"

namespace ctxfold::text {
namespace {

constexpr size_t kFewestFrames = 8;
constexpr size_t kLongestLabel = 40;
constexpr size_t kLongestDetail = 48;

// Frames repeat one label with a percentage that never falls. Unlike the items of a list, they have
// nothing between them.
std::string_view last_frame(std::string_view line) {
  const size_t digits = line.substr(0, kLongestLabel).find_first_of("0123456789");
  const std::string_view label = trim_right(line.substr(0, digits));
  if (digits == std::string_view::npos || label.empty() || !is_letter(label[0])) return line;
  std::string_view last = line;
  size_t frames = 0;
  size_t reached = 0;
  for (std::string_view frame = line;;) {
    std::string_view rest = trim_left(frame.substr(label.size()));
    const std::optional<size_t> percent = consume_number(rest);
    if (!percent || *percent < reached || *percent > 100 || !rest.starts_with('%')) break;
    last = frame;
    reached = *percent;
    ++frames;
    const size_t next = rest.substr(0, kLongestDetail + label.size()).find(label);
    if (next == std::string_view::npos || contains(" \t,;|", rest.substr(next - 1, 1))) break;
    frame = rest.substr(next);
  }
  return frames >= kFewestFrames ? last : line;
}

}  // namespace

std::optional<std::string> without_joined_frames(std::string_view text) {
  std::optional<std::string> resolved;
  size_t copied = 0;
  for (size_t end = 0, at = 0; (at = text.find('%', end)) != std::string_view::npos;) {
    const size_t begin = text.rfind('\n', at) + 1;
    end = std::min(text.find('\n', at), text.size());
    const size_t overdrawn = end - begin - last_frame(text.substr(begin, end - begin)).size();
    if (overdrawn == 0) continue;
    if (!resolved) resolved.emplace();
    *resolved += text.substr(copied, begin - copied);
    copied = begin + overdrawn;
  }
  if (resolved) *resolved += text.substr(copied);
  return resolved;
}

}  // namespace ctxfold::text
