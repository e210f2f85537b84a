#include "fold/log/frames.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "text/phrases.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kLongestWholeTrace = 14;
constexpr size_t kNearestFrames = 3;
constexpr size_t kMostFramesOfAPackage = 12;

bool is_installed(std::string_view frame) {
  return text::contains_any(frame, {"node_modules", "node:", "(internal/", "-packages/", "/gems/",
                                    "/lib/python", "/vendor/", "/rustc/"}) ||
         text::starts_with_any(frame, {"at java.", "at javax.", "at jakarta.", "at jdk.", "at sun.",
                                       "at kotlin", "at scala.", "at System.", "at Microsoft.",
                                       "at org.junit.", "at org.springframework.", "at org.apache.",
                                       "at org.gradle.", "at org.hibernate."});
}

// "at org.example" for a frame in that package. Frames that name files all count as one package.
std::string_view package_of(std::string_view frame) {
  const size_t end = frame.find('.', frame.find('.') + 1);
  return end < frame.find_first_of("(/\\") ? frame.substr(0, end) : std::string_view();
}

// `frames` runs from where it was thrown outwards.
void thin_out(const TemplatedLog& log, const std::vector<size_t>& frames,
              std::vector<bool>& marked) {
  std::map<std::string_view, size_t> shown;
  for (size_t i = kNearestFrames; i < frames.size(); ++i) {
    const std::string_view frame = text::trim(message_of(log[frames[i]]));
    marked[frames[i]] = is_installed(frame) || ++shown[package_of(frame)] > kMostFramesOfAPackage;
  }
}

}  // namespace

std::vector<bool> find_framework_frames(const TemplatedLog& log) {
  std::vector<bool> marked(log.size());
  std::vector<size_t> frames;
  for (size_t line = 0; line < log.size(); ++line) {
    if (log.kind(line) != LineKind::kFrame) continue;
    // Python quotes the source under each frame, and puts the innermost last.
    const size_t begin = line;
    const bool quotes_source = text::contains(log[line], "File \"");
    const size_t indent = log.indent(line);
    frames.clear();
    for (; line < log.size(); ++line) {
      if (log.kind(line) == LineKind::kFrame) {
        frames.push_back(line);
      } else if (!quotes_source || log.is_blank(line) || log.indent(line) <= indent) {
        break;
      }
    }
    if (frames.size() <= kLongestWholeTrace) continue;
    if (quotes_source) std::ranges::reverse(frames);
    thin_out(log, frames, marked);
    for (size_t inner = begin; inner < line; ++inner) {
      if (log.kind(inner) != LineKind::kFrame) marked[inner] = marked[inner - 1];
    }
  }
  return marked;
}

}  // namespace ctxfold::fold
