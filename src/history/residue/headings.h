#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace ctxfold::history {

enum class TextShape { kOutput, kMarkdown, kMatches };

// How deep each line stands. A line belongs under the nearest earlier one of a lower depth.
// Headings have depths below 0, and blank lines have kBlankDepth.
std::vector<int> depths_of(std::span<const std::string_view> lines, TextShape shape);

inline constexpr int kBlankDepth = 1 << 30;

// A path or a file's name, and nothing else.
bool is_bare_path(std::string_view line);

}  // namespace ctxfold::history
