#include "history/repeats/pointers.h"

#include <algorithm>
#include <boost/json/parse.hpp>

#include "fold/render.h"
#include "history/tuning.h"
#include "history/wording.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::history {
namespace {

constexpr size_t kQuotedBytes = 32;

std::string distance(const Result& from, size_t target) {
  return target == from.index
             ? ""
             : text::concat(", ", text::counted(from.index - target, "call"), " back");
}

// Line numbers where the target shows them, or else its first words.
std::string locate(const SpanIndex::Span& span) {
  const Listing& target = *span.target;
  const size_t begin = span.pointer.target_begin;
  const size_t count = span.pointer.lines.size();
  if (const size_t first = target.file_line(begin))
    return text::concat("lines ", first, '-', first + count - 1, " in ");
  if (count == target.size()) return "";
  if (begin == 0) return text::concat("the first ", count, " lines of ");
  return text::concat("the ", count, " lines from \"",
                      text::abbreviate(text::trim(target.content(begin)), kQuotedBytes), "\" in ");
}

std::string describe(const Transcript& transcript, const Result& result,
                     const SpanIndex::Span& span) {
  const Result& target = transcript.results()[span.pointer.target];
  const Listing& listing = result.listing;
  const text::LineRange lines = span.pointer.lines;
  std::string note;
  if (const char sign = listing.sign(lines.begin))
    note = sign == '+' ? "added, " : sign == '-' ? "removed, " : "context, ";
  if (const size_t first = listing.file_line(lines.begin);
      first != 0 && first != listing.document().number(lines.begin)) {
    text::append(note, "numbered from ", first, ", ");
  }
  text::append(note, "same as ", locate(span),
               span.pointer.to_input ? name_input(target) : name_result(target),
               distance(result, target.index));
  return note;
}

// A span that is found by its first words cannot start with a line that has none.
void skip_bare_lines(SpanIndex::Span& span) {
  Pointer& pointer = span.pointer;
  if (span.target->file_line(pointer.target_begin) != 0) return;
  while (!pointer.lines.empty() && pointer.target_begin > 0 &&
         std::ranges::count_if(span.target->content(pointer.target_begin), text::is_word) < 6) {
    ++pointer.lines.begin;
    ++pointer.target_begin;
  }
}

View point_at_spans(const Transcript& transcript, const Result& result,
                    std::vector<SpanIndex::Span> spans, fold::MarkerStyle style) {
  const fold::Document& document = result.listing.document();
  View view{.kind = View::Kind::kPointers, .first_number = result.listing.first_number()};
  fold::Draft draft;
  for (SpanIndex::Span& span : spans) {
    skip_bare_lines(span);
    const text::LineRange lines = span.pointer.lines;
    const size_t tokens = text::estimate_tokens(document.lines().slice(lines));
    if (tokens <= kTuning.least_saving_of_pointer) continue;
    std::string note = describe(transcript, result, span);
    if (tokens < text::estimate_tokens(fold::gap_mark(document, lines, note)) +
                     kTuning.least_saving_of_pointer)
      continue;
    draft.keep(lines.begin);
    draft.gap(lines.end, std::move(note));
    view.pointers.push_back(span.pointer);
  }
  if (view.pointers.empty()) return {};
  draft.keep(document.size());
  view.hash = original_hash(result, view.first_number);
  view.text = finish_view(result, fold::render(document, draft), "repeats", view.hash, style);
  return view;
}

// A view's gaps count the lines of its original, so it can only be pointed at as a whole.
View point_at_same_view(const Transcript& transcript, const Result& result,
                        const std::vector<SpanIndex::Span>& spans, fold::MarkerStyle style) {
  if (result.arrival_hash.empty() || spans.size() != 1 || spans[0].pointer.to_input) return {};
  const Pointer& pointer = spans[0].pointer;
  const Result& target = transcript.results()[pointer.target];
  if (pointer.lines.size() != result.listing.size() || target.part.text != result.part.text)
    return {};
  const std::string body = text::concat("[… all lines: same as ", name_result(target),
                                        distance(result, target.index), "]\n");
  return {View::Kind::kPointers,
          finish_view(result, body, "repeats", result.arrival_hash, style),
          result.arrival_hash,
          1,
          {pointer}};
}

// To-do tools answer with the list that they were given.
View point_at_own_arguments(const Result& result, fold::MarkerStyle style) {
  boost::json::error_code error;
  const boost::json::value answer = boost::json::parse(result.part.text, error);
  const boost::json::value arguments = boost::json::parse(result.part.arguments, error);
  if (!answer.is_structured() || !arguments.is_object()) return {};
  for (const auto& [key, value] : arguments.get_object()) {
    if (value != answer) continue;
    const text::LineRange all{0, result.listing.size()};
    const std::string note =
        text::concat("same as this call's ", text::abbreviate(key, kQuotedBytes));
    const std::string hash = original_hash(result, 1);
    const std::string body = fold::gap_mark(fold::Document(result.part.text),
                                            {0, fold::Document(result.part.text).size()}, note) +
                             '\n';
    return {View::Kind::kPointers,
            finish_view(result, body, "repeats", hash, style),
            hash,
            1,
            {{all, result.index, true, 0}}};
  }
  return {};
}

}  // namespace

View point_at_repeats(const Transcript& transcript, const Result& result, SpanIndex& index,
                      fold::MarkerStyle style) {
  if (result.tokens < 2 * kTuning.least_saving_of_view) return {};
  View view =
      result.call.action == calls::Action::kTodo ? point_at_own_arguments(result, style) : View();
  if (view.kind == View::Kind::kOriginal) {
    std::vector<SpanIndex::Span> spans = index.find_spans(transcript, result);
    view = result.arrived_folded() ? point_at_same_view(transcript, result, spans, style)
                                   : point_at_spans(transcript, result, std::move(spans), style);
  }
  return text::estimate_tokens(view.text) + kTuning.least_saving_of_view <= result.tokens ? view
                                                                                          : View();
}

bool wants_it_in_full(const Transcript& transcript, const Liveness& liveness,
                      const Result& result) {
  constexpr size_t kMostCallsInAStep = 64;  // bounds the search
  const auto just_before = [&](size_t step) {
    return step < result.step && step + 2 >= result.step;
  };
  if (const auto failed = liveness.activity_of(result).last_failed_edit;
      failed && just_before(*failed))
    return true;
  const auto& results = transcript.results();
  for (size_t i = result.index; i-- > 0;) {
    const Result& earlier = results[i];
    if (earlier.step + 2 < result.step) break;
    if (earlier.step == result.step && i + kMostCallsInAStep < result.index) break;
    if (!std::ranges::all_of(earlier.call.changes, &calls::FileChange::failed)) return false;
    if (earlier.view.kind != View::Kind::kPointers || !just_before(earlier.step) ||
        result.call.action == calls::Action::kTodo)
      continue;
    if (liveness.asked_before(result) == i) return true;
    if (earlier.call.reads.size() != 1 || result.call.reads.size() != 1) continue;
    const calls::FileRead& was = earlier.call.reads[0];
    const calls::FileRead& is = result.call.reads[0];
    if (was.path == is.path && is.first >= was.first && is.last <= was.last) return true;
  }
  return false;
}

bool dangles(const Transcript& transcript, const Result& result) {
  if (result.part.cleared) return false;
  for (const Pointer& pointer : result.view.pointers) {
    if (pointer.to_input) continue;
    const Result& target = transcript.results()[pointer.target];
    const size_t end = pointer.target_begin + pointer.lines.size();
    for (size_t line = pointer.target_begin; line < end; ++line) {
      if (line >= target.listing.size() || !target.shows(line)) return true;
    }
  }
  return false;
}

}  // namespace ctxfold::history
