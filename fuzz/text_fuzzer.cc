// Terminal escapes, the JSON line view, and the scans beneath them.
#include <algorithm>

#include "fuzzer.h"
#include "testing/samples.h"
#include "text/json_tree.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::fuzz {
namespace {

constexpr std::string_view kControls = "\x1b\r\b";

bool is_subsequence(std::string_view part, std::string_view whole) {
  for (const char c : whole) {
    if (part.starts_with(c)) part.remove_prefix(1);
  }
  return part.empty();
}

void check_terminal(std::string_view input) {
  const std::optional<std::string> resolved = text::resolve_terminal(input);
  require(resolved.has_value() == (input.find_first_of(kControls) != std::string_view::npos),
          "only text with controls is resolved");
  if (!resolved) return;
  require(resolved->find_first_of("\x1b\b") == std::string::npos, "no escape is left");
  require(text::is_valid_utf8(*resolved) || !text::is_valid_utf8(input), "no character is split");
  const std::vector<std::string_view> before = text::split(input, '\n');
  const std::vector<std::string_view> after = text::split(*resolved, '\n');
  require(std::ranges::count(input, '\n') == std::ranges::count(*resolved, '\n'),
          "every line keeps its number");
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    const bool plain = before[i].find_first_of(kControls) == std::string_view::npos;
    require(plain ? after[i] == before[i] : is_subsequence(after[i], before[i]),
            "a line loses only what its controls remove");
  }
}

void check_json_lines(std::string_view input) {
  std::optional<std::string> view = text::json_line_view(input);
  if (!view) return;
  require(text::is_valid_utf8(*view) || !text::is_valid_utf8(input), "no character is split");
  std::erase(*view, '\n');
  require(*view == text::trim(text::without_bom(input)), "the line view only adds line breaks");
}

void check_scans(std::string_view input) {
  const text::Lines lines(input);
  require(lines.size() == text::count_lines(input), "lines are counted one way");
  require(
      lines.size() == text::split(input, '\n').size() - (input.empty() || input.ends_with('\n')),
      "vector instructions find every line");
  require(lines.slice({0, lines.size()}) == input, "the lines hold every byte");
  require(text::estimate_tokens(input) <= 3 * input.size() + 1, "the estimate is bounded");

  const std::string valid = text::to_valid_utf8(input);
  require(text::is_valid_utf8(valid) && text::is_valid_utf8(input) == (valid == input),
          "only invalid bytes are replaced");
  require(text::is_valid_utf8(text::first_bytes(valid, valid.size() / 2)) &&
              text::is_valid_utf8(text::last_bytes(valid, valid.size() / 2)),
          "no character is split");
}

}  // namespace

std::vector<std::string> seeds() {
  return {testing::sample_json_line(900, 1), testing::sample_prose(400, 1),
          "\x1b[1;32mok\x1b[0m café\r\n\x1b]8;;file:///a\x1b\\link\x1b]8;;\a\x1b(B\n",
          "fetch 1/3 10%\r\x1b[2Kfetch 2/3 60%\rerror: gone\rdone|\b/\b-\n1,a,b\r2,c,d\r"};
}

void check(std::string_view input) {
  check_terminal(input);
  check_json_lines(input);
  check_scans(input);
}

}  // namespace ctxfold::fuzz
