#include "history/repeats/spans.h"

#include <algorithm>

#include "history/view_writer.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

constexpr size_t kShortestKeyLine = 12;  // a brace or "else" is everywhere, and starts no search
constexpr size_t kMostPlacesTried = 24;
constexpr size_t kShortestSpan = 200;  // bytes; no pointer to less would pay

// 0 for a line that starts no search.
uint64_t key_of(std::string_view line) {
  return text::trim(line).size() >= kShortestKeyLine ? text::quick_hash(line) : 0;
}

// The notes and the marker of a view speak of its own original.
bool must_stay(const Result& result, size_t line) {
  const std::string_view text = result.listing.exact(line);
  return result.listing.shows_change(line) ||
         (result.arrived_folded() && (text.starts_with('[') || has_mark(text)));
}

// Matches and listings stand under a path with a colon. If a pointer hid that, the lines after the
// pointer would pass for those of the path before.
size_t end_that_keeps_heading(const Result& result, text::LineRange lines) {
  const fold::Document& document = result.listing.document();
  const auto is_heading = [&](size_t line) {
    return document[line].ends_with(':') && !text::is_space(document[line][0]) &&
           !text::is_digit(document[line][0]);
  };
  const bool is_followed = lines.end < document.size() && !document[lines.end].empty() &&
                           !document[lines.end].starts_with('[') && !is_heading(lines.end);
  for (size_t line = lines.end; is_followed && result.call.reads.empty() && line-- > lines.begin;) {
    if (document[line].empty()) break;
    if (is_heading(line)) return line;
  }
  return lines.end;
}

// A pointer says once how its lines are numbered, so that must not change within it.
bool continues(const Listing& listing, size_t line) {
  const size_t before = listing.known_number(line - 1);
  return listing.known_number(line) == (before == 0 ? 0 : before + 1);
}

}  // namespace

void SpanIndex::add_line(size_t line, uint64_t key) {
  if (key == 0 || sources_.back().has_folded(line)) return;
  uint32_t& latest = latest_place_[key];
  places_.push_back(
      {static_cast<uint32_t>(sources_.size() - 1), static_cast<uint32_t>(line), latest});
  latest = static_cast<uint32_t>(places_.size());
}

void SpanIndex::add(const Source& source) {
  sources_.push_back(source);
  const text::LineRange body = source.listing->body();
  for (size_t line = body.begin; line < body.end; ++line)
    add_line(line, key_of(source.listing->exact(line)));
}

SpanIndex::Span SpanIndex::longest_at(const Result& result, size_t line, uint64_t key,
                                      text::LineRange within) {
  const Listing& listing = result.listing;
  Span best{};
  const auto latest = latest_place_.find(key);
  if (latest == latest_place_.end()) return best;
  uint32_t* next = &latest->second;
  for (size_t tried = 0; *next != 0 && tried < kMostPlacesTried;) {
    Place& place = places_[*next - 1];
    const Source& source = sources_[place.source];
    if (source.has_folded(place.line)) {
      *next = place.earlier;  // so that a search does not grow with the folded history
      continue;
    }
    next = &place.earlier;
    ++tried;
    const bool comes_before = source.is_input || source.above != nullptr;
    if (source.result->index >= result.index + (comes_before ? 1 : 0)) continue;
    const Listing& target = *source.listing;
    if (source.result->part.cleared) continue;
    const auto same = [&](size_t here, size_t there) {
      return source.shows(there) && listing.exact(here) == target.exact(there) &&
             !must_stay(result, here);
    };
    // A span that ends before the best so far is not followed.
    const size_t reach = std::max(best.pointer.lines.end, line) - line;
    if (line + reach == within.end) break;
    if (place.line + reach >= target.size() || !same(line + reach, place.line + reach) ||
        !same(line, place.line))
      continue;
    size_t before = 0;
    while (source.above == nullptr && line - before > within.begin &&
           place.line - before > target.body().begin && continues(listing, line - before) &&
           continues(target, place.line - before) &&
           same(line - before - 1, place.line - before - 1)) {
      ++before;
    }
    size_t after = 1;
    while (line + after < within.end && place.line + after < target.body().end &&
           continues(listing, line + after) && continues(target, place.line + after) &&
           same(line + after, place.line + after)) {
      ++after;
    }
    const text::LineRange lines{line - before,
                                end_that_keeps_heading(result, {line - before, line + after})};
    const size_t bytes = listing.document().lines().slice(lines).size();
    if (lines.end > line && lines.size() > 1 && bytes > best.bytes)
      best = {{lines, source.result->index, source.is_input, place.line - before}, &target, bytes};
  }
  return best;
}

// In the order of the conversation: what a call wrote, and then its result.
void SpanIndex::index(const Transcript& transcript, size_t inputs, size_t outputs) {
  while (inputs_indexed_ < inputs || outputs_indexed_ < outputs) {
    if (outputs_indexed_ < inputs_indexed_) {
      const Result& result = transcript.results()[outputs_indexed_++];
      add({&result, &result.listing, false});
    } else {
      const Result& writer = transcript.results()[inputs_indexed_++];
      for (const Listing& written : writer.written) add({&writer, &written, true});
    }
  }
}

bool SpanIndex::read_ahead(const Transcript& transcript) {
  if (outputs_indexed_ == transcript.results().size()) return false;
  index(transcript, outputs_indexed_ + 1, outputs_indexed_ + 1);
  return true;
}

std::vector<SpanIndex::Span> SpanIndex::find_spans(const Transcript& transcript,
                                                   const Result& result) {
  index(transcript, std::min(result.index + 1, transcript.results().size()), result.index);
  // An output may also repeat itself. A file does not: its copies are edited one by one.
  const bool looks_above = result.call.reads.empty() && !result.in_doubt;
  std::vector<bool> above(result.listing.size());
  SpanIndex own;
  own.sources_.push_back({&result, &result.listing, false, &above});
  std::vector<Span> spans;
  const auto search = [&](text::LineRange within) {
    for (size_t line = within.begin; line < within.end;) {
      const uint64_t key = key_of(result.listing.exact(line));
      const Span span =
          std::ranges::max(longest_at(result, line, key, within),
                           own.longest_at(result, line, key, within), {}, &Span::bytes);
      if (span.bytes < kShortestSpan) {
        above[line] = true;
        if (looks_above) own.add_line(line, key);
        ++line;
        continue;
      }
      spans.push_back(span);
      for (size_t gone = span.pointer.lines.begin; gone < line; ++gone) above[gone] = false;
      within.begin = line = span.pointer.lines.end;
    }
  };
  // The host's remarks stay in sight, however often it repeats them.
  text::LineRange rest = result.listing.body();
  for (const calls::Remark& remark : result.remarks) {
    search({rest.begin, std::min(rest.end, remark.lines.begin)});
    rest.begin = std::max(rest.begin, remark.lines.end);
  }
  search(rest);
  return spans;
}

}  // namespace ctxfold::history
