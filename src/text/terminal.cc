#include "text/terminal.h"

#include <algorithm>
#include <bit>

#include "text/scan.h"
#include "text/strings.h"

namespace ctxfold::text {
namespace {

size_t find_control(std::string_view text) {
  for (size_t offset = 0; offset < text.size(); offset += Block::kBytes) {
    const uint64_t controls = Block(text.substr(offset)).any_of('\x1b', '\r', '\b');
    if (controls != 0) return offset + std::countr_zero(controls);
  }
  return text.size();
}

// The length of the ECMA-48 sequence that starts `text`; 1 if it is cut short or unknown.
size_t escape_length(std::string_view text) {
  constexpr size_t kLongestCommand = 2048;
  const auto in = [&](size_t at, char first, char last) {
    return at < text.size() && text[at] >= first && text[at] <= last;
  };
  if (text.starts_with("\x1b]")) {
    const size_t end = text.substr(0, kLongestCommand).find_first_of("\a\x1b\n", 2);
    if (end == std::string_view::npos || text[end] == '\n') return 1;
    if (text[end] == '\a') return end + 1;
    return text.substr(end).starts_with("\x1b\\") ? end + 2 : 1;
  }
  if (text.starts_with("\x1b[")) {
    size_t at = 2;
    while (in(at, '0', '?')) ++at;
    return in(at, '@', '~') ? at + 1 : 1;
  }
  if (in(1, '(', ')') && in(2, '0', 'B')) return 3;
  return in(1, '7', '8') || in(1, '=', '>') ? 2 : 1;
}

std::string_view first_word(std::string_view frame) {
  return leading_word({std::ranges::find_if(frame, is_letter), frame.end()});
}

// A line of JSON, markup or delimited values, which may well hold slashes and percentages.
bool is_record(std::string_view frame) {
  frame = trim_left(frame);
  const bool opens_tag = frame.size() > 1 && frame[0] == '<' && is_letter(frame[1]);
  if (opens_tag || starts_with_any(frame, {"{\"", "</"})) return true;
  const auto separators =
      std::ranges::count_if(frame, [](char c) { return c == ',' || c == ';' || c == '\t'; });
  return separators >= 2 && !contains_any(frame, {"  ", "%, ", "), "});
}

// Two rows of delimited values, such as "7,45%" and "8,50%", have as many separators.
bool are_rows(std::string_view frame, std::string_view next) {
  next = next.substr(0, next.find_first_of("\r\n"));
  if (contains(frame, "  ") || contains(frame, ", ")) return false;
  return std::ranges::any_of(std::string_view(",;\t"), [&](char separator) {
    const auto count = std::ranges::count(frame, separator);
    return count > 0 && count == std::ranges::count(next, separator);
  });
}

// Some programs and files end their lines with a bare CR, so only a frame that looks like progress
// is dropped: it was erased, or has no words, or measures something, or the next starts alike.
bool is_progress(std::string_view frame, std::string_view next, bool erased) {
  constexpr size_t kLookAhead = 80;
  constexpr size_t kLongestRow = 4096;
  const std::string_view word = first_word(frame);
  if (!word.empty() && is_one_of(lowercase(word), "error fatal warning fail failed")) return false;
  if (erased) return true;
  if (is_record(frame) || are_rows(frame, next.substr(0, kLongestRow))) return false;
  if (word.empty()) return std::ranges::count(frame, ',') < 2;
  if (contains_any(frame, {"%", "B/s", " kB", " MB"})) return true;
  const bool counts = contains(frame, "/") || contains(frame, "...");
  return counts && word == first_word(next.substr(0, kLookAhead));
}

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

std::optional<std::string> resolve_terminal(std::string_view text,
                                            std::optional<size_t> returns_around_patch) {
  size_t at = find_control(text);
  if (at == text.size()) return std::nullopt;
  std::string out;
  out.reserve(text.size());
  size_t frame = 0;  // where the frame being drawn starts in `out`
  for (;; at = find_control(text)) {
    const std::string_view plain = text.substr(0, at);
    if (const size_t end = plain.rfind('\n'); end != std::string_view::npos)
      frame = out.size() + end + 1;
    out += plain;
    text.remove_prefix(at);
    if (text.empty()) break;
    if (text[0] == '\x1b') {
      text.remove_prefix(escape_length(text));
    } else if (consume(text, "\b")) {
      if (out.size() > frame && is_ascii(out.back())) out.pop_back();
    } else {
      size_t returns = 0;
      bool erases = false;
      while (text.starts_with('\r') || text.starts_with("\x1b[")) {
        const size_t length = text[0] == '\r' ? 1 : escape_length(text);
        returns += text[0] == '\r' ? 1 : 0;
        erases = erases || text[length - 1] == 'K';
        text.remove_prefix(length);
      }
      const std::string_view drawn = std::string_view(out).substr(frame);
      if (text.empty() || text[0] == '\n') {
        const bool is_patch_line = !drawn.empty() && contains("+- ", drawn.substr(0, 1));
        if (is_patch_line && returns > returns_around_patch.value_or(SIZE_MAX)) out += '\r';
      } else if (is_progress(drawn, text, erases)) {
        out.resize(frame);
      } else {
        out += '\r';
        frame = out.size();
      }
    }
  }
  return out;
}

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
