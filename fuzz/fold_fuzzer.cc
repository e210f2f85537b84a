// Detection and every strategy. The first line holds the choices and the query.
#include <algorithm>
#include <boost/json/parse.hpp>

#include "fold/budget.h"
#include "fold/json/notation.h"
#include "fuzzer.h"
#include "testing/samples.h"
#include "testing/truth.h"
#include "testing/views.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fuzz {
namespace {

fold::Request choose_request(Choices& choices) {
  fold::Request request{.strength = static_cast<fold::Strength>(choices.below(3)),
                        .failed = choices.flag()};
  fold::Settings& caps = request.settings;
  caps.text_strategy = static_cast<fold::TextStrategy>(choices.below(3));
  if (const size_t rows = choices.below(40))
    caps.max_rows = caps.max_table_lines = caps.max_log_lines = caps.max_matches_per_file = rows;
  if (const size_t width = choices.below(100)) {
    caps.max_cell_chars = width;
    caps.max_text_chars = 20 * width;
  }
  request.purpose = static_cast<calls::Purpose>(choices.below(8));
  request.query = text::Query(choices.rest());
  return request;
}

// Mutation copies and moves tracers. This makes each unique again, and puts them in order.
std::string renumber_tracers(std::string_view text) {
  std::string renumbered;
  for (size_t next = 1000; !text.empty();) {
    if (text::consume(text, testing::kTracerPrefix)) {
      while (!text.empty() && text::is_digit(text[0])) text.remove_prefix(1);
      text::append(renumbered, testing::kTracerPrefix, next++, 'x');
    } else {
      renumbered += text[0];
      text.remove_prefix(1);
    }
  }
  return renumbered;
}

void require_no(const std::string& fault) { require(fault.empty(), fault); }

// By another parser than the strategy's own.
void check_json_values(const fold::Document& document, std::string_view body) {
  boost::system::error_code error;
  const boost::json::value original = boost::json::parse(document.text(), error);
  if (error) return;
  if (body.starts_with("[each row")) take_line(body);
  const std::optional<std::string> read = fold::read_notation(body);
  require(read && boost::json::parse(*read, error) == original, "JSON values are never altered");
}

// A table states its keys above its rows, so a tracer within a key comes early.
bool has_tracer_in_pattern(std::string_view body) {
  while (!body.empty()) {
    const std::string_view line = take_line(body);
    if (text::contains(line, " rows of {") && text::contains(line, testing::kTracerPrefix))
      return true;
  }
  return false;
}

void check_content(const fold::Document& document, const fold::Request& request,
                   const fold::Outcome& outcome) {
  if (outcome.strategy == "json" && !outcome.lossy) check_json_values(document, outcome.body);
  // No reader could tell such text from a mark. In HTML, an entity can spell it.
  if (text::contains(document.text(), "…") || text::contains(document.text(), "&#")) return;
  require_no(testing::check_marks(document, outcome));
  require_no(testing::check_verbatim_lines(document, outcome));

  const std::vector<size_t> tracers = testing::read_view(document.text()).tracers;
  const bool traceable = std::ranges::adjacent_find(tracers, std::greater_equal()) == tracers.end();
  // These two say that they drop markup and words without a mark for each.
  const bool drops_unmarked = text::contains(outcome.body, "[HTML as Markdown") ||
                              request.settings.text_strategy == fold::TextStrategy::kKompress;
  if (traceable && !drops_unmarked && !has_tracer_in_pattern(outcome.body))
    require_no(testing::check_tracers(document, outcome));
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  for (const testing::SampleKind& kind : testing::sample_kinds()) {
    inputs.push_back("00200390zq1007\n" + kind.generate(1'200, 1));
    inputs.push_back("00202000\n" + kind.generate(3'000, 2));
    inputs.push_back("00200000parcel zq1040\n" + kind.generate(9'000, 3));
  }
  inputs.push_back("00201090\n" + testing::sample_prose(2'000, 4));
  inputs.push_back("00\n" + testing::sample_log(4'000, 5) +
                   "\n<system-reminder>Mind the gap.</system-reminder>");
  return inputs;
}

void check(std::string_view input) {
  Choices choices(take_line(input));
  const fold::Gate gate{
      .any_saving = true, .allow_lossless = !choices.flag(), .allow_lossy = !choices.flag()};
  const fold::Request request = choose_request(choices);
  const std::string original = renumber_tracers(input);

  const fold::Outcome outcome = testing::fold_text(original, request, gate);
  require(outcome.reason != "strategy_error", "a strategy does not throw");
  if (!outcome.folded()) return;

  const std::string view = outcome.view(testing::kHash);
  const size_t end = text::find_appended_instructions(original);
  const std::optional<fold::Marker> marker = fold::find_marker(view);
  require(marker && marker->hash == testing::kHash, "a view ends with its marker");
  require(view.ends_with(original.substr(end)), "the host's instructions are untouched");
  require(outcome.tokens_after < outcome.tokens_before, "a view saves tokens");
  require(view.size() <= gate.max_view_bytes, "a view fits the host's limit");
  require(gate.allow_lossy || !outcome.lossy, "the lossless profile hides nothing");
  const fold::Settings& caps = request.settings;
  const bool is_plain_answer = request.purpose == calls::Purpose::kAnswer && !caps.max_rows &&
                               !caps.max_text_chars &&
                               caps.text_strategy == fold::TextStrategy::kSentences &&
                               original.size() <= hosts::kUsualCut.bytes &&
                               text::count_lines(original) <= hosts::kUsualCut.lines;
  require(!is_plain_answer || !outcome.lossy,
          "an answer that the host would send whole stays whole");
  require(text::is_valid_utf8(view) || !text::is_valid_utf8(original), "no character is split");
  check_content(fold::Document(std::string_view(original).substr(0, end)), request, outcome);
}

}  // namespace ctxfold::fuzz
