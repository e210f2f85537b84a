#include "testing/truth.h"

#include <algorithm>

#include "testing/samples.h"
#include "text/strings.h"

namespace ctxfold::testing {
namespace {

// Removes the mark that `text` starts with, and returns its lines.
text::LineRange consume_mark(std::string_view& text) {
  text::consume(text, kMarkOpening);
  text::consume(text, "s");
  text::consume(text, " ");
  const size_t first = text::consume_number(text).value_or(0);
  const size_t last = text::consume(text, "-") ? text::consume_number(text).value_or(0) : first;
  // A log's mark may quote a line, brackets and all.
  const size_t line_end = text.find('\n');
  const bool quotes = text::contains(text.substr(0, text.find(']')), " like \"");
  text.remove_prefix(std::min(text.size(), quotes ? line_end : text.find(']') + 1));
  return {first - 1, last};
}

}  // namespace

Reading read_view(std::string_view text) {
  Reading reading;
  while (!text.empty()) {
    if (text[0] == '[' && text.starts_with(kMarkOpening)) {
      reading.marks.push_back(consume_mark(text));
    } else if (text[0] == 'z' && text::consume(text, kTracerPrefix)) {
      const std::optional<size_t> tracer = text::consume_number(text);
      // The cut of a long value may fall within a tracer.
      if (tracer && !text.starts_with(kMarkOpening)) reading.tracers.push_back(*tracer);
    } else {
      text.remove_prefix(1);
    }
  }
  return reading;
}

std::string check_marks(const fold::Document& document, const fold::Outcome& outcome) {
  for (const text::LineRange mark : read_view(outcome.body).marks) {
    if (!outcome.lossy) return "a lossless view has a gap";
    if (mark.begin >= mark.end || mark.end > document.size())
      return text::concat("there are no lines ", mark.begin + 1, '-', mark.end);
  }
  return "";
}

std::string check_tracers(const fold::Document& document, const fold::Outcome& outcome) {
  const Reading view = read_view(outcome.body);
  if (const auto early = std::ranges::adjacent_find(view.tracers, std::greater_equal());
      early != view.tracers.end()) {
    return text::concat("tracer ", *early, " comes before ", early[1]);
  }
  std::vector<bool> marked(document.size());
  for (const text::LineRange mark : view.marks) {
    for (size_t line = mark.begin; line < std::min(mark.end, marked.size()); ++line)
      marked[line] = true;
  }
  for (size_t line = 0; line < document.size(); ++line) {
    if (marked[line]) continue;
    for (const size_t tracer : read_view(document[line]).tracers) {
      if (!std::ranges::binary_search(view.tracers, tracer))
        return text::concat("tracer ", tracer, " is lost from: ", document[line]);
    }
  }
  return "";
}

std::string check_verbatim_lines(const fold::Document& document, const fold::Outcome& outcome) {
  if (!outcome.lossy || !text::is_one_of(outcome.strategy, "log listing table diff code"))
    return "";
  const text::Lines view(outcome.body);
  const bool has_prefix = text::is_one_of(outcome.strategy, "log listing") &&
                          view[0].starts_with('[') && !text::contains(view[0], kMarkOpening) &&
                          view[0] != document[0];
  size_t next = 0;
  for (size_t i = has_prefix ? 1 : 0; i < view.size(); ++i) {
    if (const size_t at = view[i].find(kMarkOpening); at != std::string_view::npos) {
      std::string_view mark = view[i].substr(at);
      const text::LineRange lines = consume_mark(mark);
      if (lines.begin != next) return text::concat("line ", next + 1, " is due at: ", view[i]);
      next = lines.end;
    } else if (next < document.size() && !view[i].starts_with("[from here, lines began") &&
               !(view[i].starts_with('[') &&
                 text::contains(view[i], " more with the same message"))) {
      const std::string_view line = document[next++];
      if (has_prefix ? !line.ends_with(view[i]) : line != view[i])
        return text::concat('"', line, "\" is shown as \"", view[i], '"');
    }
  }
  return next == document.size() ? "" : text::concat("the view ends at line ", next);
}

}  // namespace ctxfold::testing
