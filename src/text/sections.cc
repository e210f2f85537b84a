#include "text/sections.h"

#include <algorithm>

#include "text/strings.h"

namespace ctxfold::text {

void append_section(std::string& text, std::string_view title, std::string_view body) {
  append(text, '[', title, "; ", counted(count_lines(body), "line"), "]\n", body);
  if (!text.ends_with('\n')) text += '\n';
}

std::vector<Section> read_sections(const Lines& lines) {
  std::vector<Section> sections;
  for (size_t at = 0; at < lines.size(); at = sections.back().lines.end) {
    std::string_view line = lines[at];
    consume(line, "[");
    const std::string_view title = line.substr(0, line.rfind("; "));
    line = trim_left(line.substr(std::min(line.size(), title.size() + 1)));
    const size_t length = std::min(consume_number(line).value_or(0), lines.size() - at - 1);
    sections.push_back({title, {at, at + 1 + length}});
  }
  return sections;
}

size_t find_appended_instructions(std::string_view text) {
  size_t start = text.size();
  while (trim_right(text.substr(0, start)).ends_with("</system-reminder>")) {
    const size_t opening = text.substr(0, start).rfind("<system-reminder>");
    // After a line's number, or within a line, it is the output's own text.
    if (opening == std::string_view::npos || (opening > 0 && text[opening - 1] != '\n')) break;
    start = opening;
  }
  return start;
}

}  // namespace ctxfold::text
