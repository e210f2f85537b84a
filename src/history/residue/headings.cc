#include "history/residue/headings.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "text/strings.h"

namespace ctxfold::history {
namespace {

// From the outermost heading to the innermost.
constexpr int kCommit = -30;
constexpr int kSection = -20;  // and one deeper for each further "#"
constexpr int kFile = -10;
constexpr int kHunk = -5;

// "=== FAILURES ===", "____ test_load ____", "==> a.log <==", "--- FAIL: TestLoad".
bool is_banner(std::string_view line) {
  const bool is_ruled = line.size() > 3 && text::contains("=_-*", line.substr(0, 1)) &&
                        line[1] == line[0] && (line[2] == line[0] || line[2] == '>');
  return is_ruled && std::ranges::any_of(line, text::is_letter);
}

// A match whose file is named on a line above it.
bool lacks_its_file(std::string_view line) {
  return text::is_space(line[0]) || text::is_digit(line[0]) || line.starts_with("Line ") ||
         line == "--";
}

// The branches that `tree` draws count as indentation.
int indentation(std::string_view line) {
  int width = 0;
  for (const std::string_view rest = line; width < 1000; ++width) {
    if (text::consume(line, " ") || text::consume(line, "\t")) continue;
    const bool draws = line.starts_with("\xE2\x94") && line.size() >= 3;
    if (!draws && !(line.size() < rest.size() && text::consume(line, "\xC2\xA0"))) break;
    if (draws) line.remove_prefix(3);
  }
  return width;
}

class DepthReader {
 public:
  explicit DepthReader(TextShape shape) : shape_(shape) {}

  int read(std::string_view line) {
    const bool opens_paragraph = std::exchange(after_blank_, text::is_blank(line));
    if (const std::optional<int> depth = read_diff(line)) return *depth;
    if (after_blank_) return kBlankDepth;
    if (shape_ == TextShape::kMatches)
      return lacks_its_file(line) ? 1 : is_banner(line) ? kSection : kFile;
    if (shape_ == TextShape::kMarkdown) {
      in_fence_ = in_fence_ != text::trim_left(line).starts_with("```");
      const size_t level = line.find_first_not_of('#');
      if (!in_fence_ && level > 0 && level <= 6 && level < line.size() && line[level] == ' ')
        return kSection + static_cast<int>(level);
    } else if (is_banner(line)) {
      return line[0] == '=' ? kSection : kSection + 1;
    } else if (line.ends_with(':') && !text::contains(line, " ")) {
      return kFile;
    }
    // A paragraph's first line may be a table's header, or say what the rest is.
    return 2 * indentation(line) + (opens_paragraph && !is_bare_path(line) ? 0 : 1);
  }

 private:
  std::optional<int> read_diff(std::string_view line) {
    if (line.starts_with("@@ -")) {
      in_diff_ = true;
      return kHunk;
    }
    if (line.starts_with("diff ") && shape_ == TextShape::kOutput) {
      in_diff_ = true;
      return kFile;
    }
    if (line.starts_with("+++ ") && previous_opened_file_) {
      previous_opened_file_ = false;
      return kFile + 1;
    }
    previous_opened_file_ = line.starts_with("--- ");
    in_diff_ = in_diff_ && !line.empty() && !line.starts_with("commit ");
    if (in_diff_) return 1;
    return line.starts_with("commit ") ? std::optional(kCommit) : std::nullopt;
  }

  TextShape shape_;
  bool after_blank_ = true;
  bool in_fence_ = false;
  bool in_diff_ = false;
  bool previous_opened_file_ = false;
};

}  // namespace

bool is_bare_path(std::string_view line) {
  return line.find_first_of("./\\") != std::string_view::npos &&
         std::ranges::none_of(text::trim_right(line), text::is_space);
}

std::vector<int> depths_of(std::span<const std::string_view> lines, TextShape shape) {
  DepthReader reader(shape);
  std::vector<int> depths;
  depths.reserve(lines.size());
  for (const std::string_view line : lines) depths.push_back(reader.read(line));
  return depths;
}

}  // namespace ctxfold::history
