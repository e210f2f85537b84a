// Parts of an original. The first line holds the choices and the query.
#include <array>

#include "fold/document.h"
#include "fuzzer.h"
#include "store/retrieval.h"
#include "store/store.h"
#include "testing/samples.h"
#include "text/json_tree.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fuzz {
namespace {

// Absent, small, or as large as a model may send.
std::optional<size_t> choose_count(Choices& choices) {
  const size_t choice = choices.below(256);
  if (choice == 0) return std::nullopt;
  return choice < 250 ? choice : static_cast<size_t>(INT64_MAX) >> (10 * (255 - choice));
}

Retrieval choose_retrieval(Choices& choices) {
  constexpr std::array kModes{"", "summary", "query", "range", "head", "tail", "full"};
  return {.mode = kModes[choices.below(kModes.size())],
          .start_line = choose_count(choices),
          .end_line = choose_count(choices),
          .lines = choose_count(choices),
          .context_lines = choose_count(choices),
          .max_matches = choose_count(choices),
          .max_chars = choose_count(choices),
          .page = choose_count(choices)};
}

void check_bounds(const Retrieval& request, std::string_view original, std::string_view reply) {
  require(reply.size() <= 50'000 && text::count_lines(reply) <= 2'000, "no host cuts a reply");
  require(text::count_characters(reply) <= request.max_chars.value_or(SIZE_MAX),
          "a reply keeps to maxChars");
  require(text::is_valid_utf8(reply) || !text::is_valid_utf8(original), "no character is split");
}

void check_pages(std::string_view original) {
  std::string joined;
  for (size_t page = 1; page == 1 || joined.size() < original.size(); ++page) {
    const std::string reply = store::read_part({.mode = "full", .page = page}, {}, original);
    check_bounds({}, original, reply);
    joined += reply == original ? reply : reply.substr(0, reply.rfind("\n[page "));
    require(original.starts_with(joined), "the pages are the exact original");
  }
}

// The numbers in a gap's mark bring back the lines that the strategy left out.
void check_gap(std::string_view original, size_t first, size_t count) {
  const fold::Document document(original);
  if (first >= document.size()) return;
  const size_t end = std::min(document.size(), first + count);
  const std::optional<std::string> line_view = text::json_line_view(original);
  const text::Lines lines(line_view ? *line_view : original);
  require(end <= lines.size(), "views and retrieval count the same lines");
  const std::string reply = store::read_part(
      {.start_line = document.number(first), .end_line = document.number(end - 1), .paged = false},
      {}, original);
  std::string_view body = reply;
  take_line(body);
  require(body == lines.slice({first, end}), "a range comes back exact");
}

}  // namespace

std::vector<std::string> seeds() {
  return {"002000000parcel ERROR\n" + testing::sample_log(1'500, 1),
          "003370000\n" + testing::sample_json_line(1'500, 1),
          "306000002\n" + testing::sample_csv(600, 1),
          "095004000\n" + testing::sample_prose(900, 1),
          "002000100仓库|café\n\x1b[31m" + testing::sample_prose(900, 2)};
}

void check(std::string_view input) {
  Choices choices(take_line(input));
  // Inputs are short, and pages long.
  const size_t copies = choices.below(64) == 3 && !input.empty() ? 1 + 60'000 / input.size() : 1;
  std::string original;
  for (size_t i = 0; i < copies; ++i) original += input;
  const size_t shift = choices.below(20);
  const store::Entry entry{.tool = "bash",
                           .first_number = shift == 0 ? 1 : static_cast<int64_t>(shift) - 6};
  Retrieval request = choose_retrieval(choices);
  request.query = choices.rest();

  check_bounds(request, original, store::read_part(request, entry, original));
  check_pages(original);
  check_gap(original, request.lines.value_or(0), request.max_matches.value_or(1) % 100 + 1);
  require(store::unpack(store::pack(input)) == input, "packing loses nothing");
}

}  // namespace ctxfold::fuzz
