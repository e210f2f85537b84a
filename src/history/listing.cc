#include "history/listing.h"

#include <algorithm>

#include "text/sections.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

constexpr size_t kWidestNumber = 9;
constexpr size_t kMostFrameLines = 6;
constexpr size_t kLinesAroundChange = 3;

// Removes what stands between a line's number and its text.
bool consume_separator(std::string_view& rest, calls::LineNumbers numbers, bool is_padded) {
  using enum calls::LineNumbers;
  if (numbers == kAny) numbers = kUnknown;
  if (numbers == kPadded) return is_padded && text::consume(rest, "\t");
  if ((numbers == kUnknown || numbers == kColon) &&
      (text::consume(rest, ": ") || (rest == ":" && text::consume(rest, ":"))))
    return true;
  if (numbers == kColon) return false;
  return text::consume(rest, "\t") || text::consume(rest, "→") ||
         (numbers != kTab && is_padded && text::consume(rest, "  ")) ||
         (numbers == kUnknown && text::consume(rest, "| "));
}

// A tool that gives a file bare adds nothing to it.
std::string_view without_instructions(std::string_view text, calls::LineNumbers numbers) {
  if (numbers == calls::LineNumbers::kNone) return text;
  return text.substr(0, text::find_appended_instructions(text));
}

}  // namespace

Listing::Listing(std::string_view text, calls::LineNumbers numbers)
    : document_(fold::Document::verbatim(without_instructions(text, numbers), 1)),
      body_{0, size()} {
  if (numbers != calls::LineNumbers::kNone && read_numbers(numbers)) {
    find_body();
    has_known_numbers_ =
        numbers == calls::LineNumbers::kAny ? is_one_run_ : numbers != calls::LineNumbers::kUnknown;
  }
  if (text.starts_with("@@") || text::contains(text, "\n@@")) read_diff();
}

bool Listing::read_numbers(calls::LineNumbers numbers) {
  size_t in_sequence = 0;
  for (size_t line = 0; line < size(); ++line) {
    std::string_view rest = document_[line];
    const size_t padding = rest.substr(0, kWidestNumber).find_first_not_of(' ');
    if (padding == std::string_view::npos || !text::is_digit(rest[padding])) continue;
    rest.remove_prefix(padding);
    const auto number = text::consume_number(rest);
    const size_t width = document_[line].size() - rest.size();
    if (!number || width > kWidestNumber || !consume_separator(rest, numbers, padding > 0))
      continue;
    prefixes_.resize(size());
    prefixes_[line] = {static_cast<uint32_t>(*number),
                       static_cast<uint8_t>(document_[line].size() - rest.size())};
    in_sequence += line > 0 && prefixes_[line - 1].number + 1 == *number ? 1 : 0;
  }
  // A few numbered lines among many others are content, such as a list.
  if (in_sequence == 0 || 3 * in_sequence < size() - std::min(size(), 2 * kMostFrameLines))
    prefixes_.clear();
  return !prefixes_.empty();
}

void Listing::read_diff() {
  is_diff_ = true;
  prefixes_.resize(size());
  size_t columns = 0;  // of signs in the hunk, which has one for each parent of a merge
  for (size_t line = 0; line < size(); ++line) {
    const std::string_view text = document_[line];
    const bool is_header =
        text.starts_with("diff ") || text.starts_with("@@") ||
        (text.starts_with("--- ") && line + 1 < size() && document_[line + 1].starts_with("+++ "));
    // A blank line of context may have lost its space, and "\ No newline" stands within a hunk.
    if (is_header || !text::contains("+- \\", text.substr(0, 1))) columns = 0;
    if (columns > 0 && !text.empty() && file_line(line) == 0) prefixes_[line].length = 1;
    if (is_header || text.substr(0, columns).find_first_of("+-") != std::string_view::npos) {
      const size_t end = std::min(size(), line + kLinesAroundChange + 1);
      for (size_t near = line - std::min(line, kLinesAroundChange); near < end; ++near)
        prefixes_[near].shows_change = true;
    }
    if (text.starts_with("@@")) columns = text.starts_with("@@@") ? 2 : 1;
  }
}

void Listing::find_body() {
  text::LineRange numbered{0, size()};
  while (!numbered.empty() && file_line(numbered.begin) == 0) ++numbered.begin;
  while (!numbered.empty() && file_line(numbered.end - 1) == 0) --numbered.end;
  if (numbered.empty() || numbered.begin > kMostFrameLines ||
      size() - numbered.end > kMostFrameLines)
    return;
  body_ = numbered;
  for (size_t line = body_.begin + 1; line < body_.end; ++line) {
    if (file_line(line) != file_line(line - 1) + 1) return;
  }
  is_one_run_ = true;
  first_number_ = static_cast<int64_t>(file_line(body_.begin)) - static_cast<int64_t>(body_.begin);
  document_ = fold::Document::verbatim(document_.text(), first_number_);
}

}  // namespace ctxfold::history
