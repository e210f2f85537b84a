#include "history/repeats/pointers.h"

#include <algorithm>
#include <utility>

#include "fold/draft.h"
#include "history/tuning.h"
#include "history/view_writer.h"
#include "text/json.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::history {
namespace {

// To-do tools answer with the list that they were given. This is the name of that argument.
std::optional<std::string> echoed_argument(const Result& result) {
  constexpr size_t kLongestName = 32;
  if (result.call.action != calls::Action::kTodo) return std::nullopt;
  const boost::json::value answer = text::parse_or_null(result.part.text);
  const boost::json::value arguments = text::parse_or_null(result.part.arguments);
  if (!answer.is_structured() || !arguments.is_object()) return std::nullopt;
  for (const auto& [key, value] : arguments.get_object()) {
    if (value == answer) return text::abbreviate(key, kLongestName);
  }
  return std::nullopt;
}

// Released pointers also stand for lines with a diff's sign, or with what only looks like a number.
bool leads_to_same_lines(const Result& result, const Pointer& pointer, const Listing& target) {
  if (pointer.target_lines().end > target.size()) return false;
  for (size_t i = 0; i < pointer.lines.size(); ++i) {
    const size_t here = pointer.lines.begin + i, there = pointer.target_begin + i;
    if (result.listing.exact(here) != target.exact(there) &&
        result.listing.content(here) != target.content(there) &&
        result.listing.document()[here] != target.content(there))
      return false;
  }
  return true;
}

// The longest few, in their order.
void keep_longest(std::vector<SpanIndex::Span>& spans) {
  if (spans.size() <= kTuning.most_pointers) return;
  std::ranges::stable_sort(spans, std::greater(), &SpanIndex::Span::bytes);
  spans.resize(kTuning.most_pointers);
  std::ranges::sort(spans, {},
                    [](const SpanIndex::Span& span) { return span.pointer.lines.begin; });
}

bool repeats_view(const Result& result, const Result& target) {
  return result.arrived_folded() && !result.listing.is_diff() && target.index != result.index &&
         target.part.text == result.part.text && target.view.kind == View::Kind::kOriginal;
}

// A short range of a file is read in order to check it, so it gets no pointers.
bool is_read_to_check(const Liveness& liveness, const Result& result) {
  const std::vector<calls::FileRead>& reads = result.call.reads;
  const auto is_whole = [](const calls::FileRead& read) {
    return read.first == 1 && read.last == calls::FileRead::kToEnd;
  };
  const Liveness::Activity file = liveness.activity_of(result);
  const bool follows_edit =
      file.edited && file.last_edit + kTuning.steps_of_reaction >= result.step;
  const size_t lines = follows_edit ? kTuning.lines_read_after_edit : kTuning.lines_read_to_check;
  return !std::ranges::all_of(reads, is_whole) &&
         result.listing.body().size() <= lines * reads.size();
}

bool pays(std::string_view mark, size_t tokens_replaced) {
  return text::estimate_tokens(mark) + kTuning.least_saving_of_pointer <= tokens_replaced;
}

}  // namespace

View Shortener::point_at_spans(const Result& result, std::vector<SpanIndex::Span> spans) {
  const fold::Document& document = result.listing.document();
  const bool thins = may_thin_numbers(result, settings_);
  if (spans.empty() && !thins) return {};
  View view{.first_number = result.arrived_folded() ? 1 : result.listing.first_number()};
  ViewWriter writer(result, document, thins);
  PointerNotes notes(result, names_);
  keep_longest(spans);
  for (SpanIndex::Span& span : spans) {
    const auto tokens = [&] { return tokens_sent_for(result, span.pointer.lines, thins); };
    if (tokens() <= kTuning.least_saving_of_pointer) continue;
    const std::optional<std::string> note = notes.describe(span);
    if (!note) continue;
    const text::LineRange lines = span.pointer.lines;
    // The lines of a view are not those that its hash retrieves, so they go unnumbered.
    const std::string mark = result.arrived_folded() ? text::concat("[… ", *note, ']')
                                                     : fold::gap_mark(document, lines, *note);
    if (!pays(mark, tokens())) continue;
    notes.accept(lines);
    writer.keep(lines.begin);
    writer.replace(lines.end, mark);
    view.pointers.push_back(span.pointer);
  }
  if (view.pointers.empty() && !thins) return {};
  writer.keep(document.size());
  view.kind = view.pointers.empty() ? View::Kind::kSparse : View::Kind::kPointers;
  return writer.finish(std::move(view), settings_.marker_style);
}

// The gaps of a view can be pointed at only together with all the rest of it.
View Shortener::point_at_same_view(const Result& result, const Result& target) {
  const Pointer pointer{{0, result.listing.size()}, target.index};
  const text::Lines& lines = result.listing.document().lines();
  ViewWriter writer(result, result.listing.document(), false);
  writer.add_line(text::concat("[… all lines: same as ", names_.name(result, pointer).full, ']'));
  const size_t marker = lines.line_at(fold::find_marker(result.part.text).value().offset);
  for (const calls::Remark& remark : result.remarks) {
    if (remark.lines.end <= marker) writer.add_line(lines.slice(remark.lines));
  }
  writer.add_line(lines.slice({marker, lines.size()}));
  return writer.finish({.kind = View::Kind::kPointers, .pointers = {pointer}},
                       settings_.marker_style);
}

View Shortener::point_at_own_arguments(const Result& result) const {
  const std::optional<std::string> argument = echoed_argument(result);
  if (!argument) return {};
  const fold::Document document(result.part.text);
  ViewWriter writer(result, document, false);
  writer.gap(document.size(), text::concat("this call's ", *argument, ", as JSON"));
  const Pointer pointer{{0, result.listing.size()}, result.index, true};
  return writer.finish({.kind = View::Kind::kPointers, .pointers = {pointer}},
                       settings_.marker_style);
}

View Shortener::shorten(const Result& result, bool with_pointers) {
  constexpr size_t kShortestView = 40;
  if (result.tokens < kShortestView + kTuning.least_saving_of_view) return {};
  View view;
  if (!with_pointers || !settings_.pointers || is_read_to_check(liveness_, result)) {
    view = point_at_spans(result, {});
  } else if (view = point_at_own_arguments(result); view.kind == View::Kind::kOriginal) {
    std::vector<SpanIndex::Span> spans = spans_.find_spans(transcript_, result);
    const Result& first = spans.empty() ? result : transcript_.results()[spans[0].pointer.target];
    // Between gaps that name their lines, a pointer that names none would throw the count off.
    const bool has_gaps = result.arrived_folded() && text::contains(result.part.text, "[… ");
    view = repeats_view(result, first) ? point_at_same_view(result, first)
           : has_gaps                  ? View()
                                       : point_at_spans(result, std::move(spans));
  }
  const size_t tokens = text::estimate_tokens(view.text);
  return tokens + kTuning.least_saving_of_view <= result.tokens ? view : View();
}

bool Shortener::may_shorten(const Result& result) {
  return may_thin_numbers(result, settings_) || result.call.action == calls::Action::kTodo ||
         !result.call.written.empty() ||
         (settings_.pointers && !spans_.find_spans(transcript_, result).empty());
}

bool repeats_what_was_pointed_to(const Transcript& transcript, const Liveness& liveness,
                                 const Result& result) {
  constexpr size_t kMostCallsInAStep = 64;  // bounds the search
  const auto& results = transcript.results();
  for (size_t i = result.index; i-- > 0;) {
    const Result& earlier = results[i];
    if (earlier.step + kTuning.steps_of_reaction < result.step) break;
    if (earlier.step == result.step && i + kMostCallsInAStep < result.index) break;
    if (!std::ranges::all_of(earlier.call.changes, &calls::FileChange::failed)) return false;
    if (earlier.view.kind != View::Kind::kPointers || earlier.step == result.step ||
        result.call.action == calls::Action::kTodo)
      continue;
    if (liveness.asked_before(result) == i) return true;
    if (earlier.call.reads.size() != 1 || result.call.reads.size() != 1) continue;
    const calls::FileRead& was = earlier.call.reads[0];
    const calls::FileRead& is = result.call.reads[0];
    if (is.is_named && was.path == is.path && is.first >= was.first && is.last <= was.last)
      return true;
  }
  return false;
}

bool wants_it_in_full(const Transcript& transcript, const Liveness& liveness,
                      const Result& result) {
  const std::optional<size_t> failed = liveness.activity_of(result).last_failed_edit;
  return (failed && *failed < result.step && *failed + kTuning.steps_of_reaction >= result.step) ||
         repeats_what_was_pointed_to(transcript, liveness, result);
}

bool dangles(const Transcript& transcript, const Result& result) {
  if (result.part.cleared || result.view.pointers.empty()) return false;
  const auto holds = [&](const Pointer& pointer) {
    const Result& target = transcript.results()[pointer.target];
    // A host or a plugin may have shortened the arguments since.
    if (pointer.to_input) {
      const auto has_lines = [&](const Listing& written) {
        return leads_to_same_lines(result, pointer, written);
      };
      return std::ranges::any_of(target.written, has_lines) ||
             (&target == &result && echoed_argument(result));
    }
    for (size_t line = pointer.target_begin; line < pointer.target_lines().end; ++line) {
      if (line >= target.listing.size() || !target.shows(line)) return false;
    }
    return true;
  };
  return !std::ranges::all_of(result.view.pointers, holds) ||
         !targets_keep_their_markers(transcript, result.view);
}

}  // namespace ctxfold::history
