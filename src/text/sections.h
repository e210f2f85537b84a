// The parts of a text that were joined: titled sections, and what a host appended.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/lines.h"

namespace ctxfold::text {

// Each title gives its section's length, so no line of a body can pass for one.
struct Section {
  std::string_view title;
  LineRange lines;  // the title's line, and the body
};

// `title` is one line.
void append_section(std::string& text, std::string_view title, std::string_view body);

std::vector<Section> read_sections(const Lines& lines);

// Where the instructions that a host appended to a result start; the text's size if there are none.
size_t find_appended_instructions(std::string_view text);

}  // namespace ctxfold::text
