#include "history/view_writer.h"

#include <algorithm>

#include "fold/marker.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

constexpr size_t kMostLinesBetweenNumbers = 20;
constexpr std::string_view kNumbersNote = "only some lines numbered";

// Without its number, such a line could pass for a numbered one, for one of ctxfold's marks, or for
// the host's frame. A blank one could not be counted with any confidence.
bool needs_its_number(std::string_view content) {
  const std::string_view start = text::trim_left(content);
  return start.empty() || text::is_digit(start[0]) || text::contains("<([", content.substr(0, 1)) ||
         has_mark(start);
}

}  // namespace

bool has_mark(std::string_view text) {
  return text::contains(text, "[…") || text::contains(text, "[ctxfold");
}

bool may_thin_numbers(const Result& result, const Settings& settings) {
  return settings.sparse_numbers && result.call.host_edits_by_string &&
         result.listing.is_one_run() && !result.arrived_folded();
}

size_t tokens_sent_for(const Result& result, text::LineRange lines, bool thins_numbers) {
  const fold::Document& document = result.listing.document();
  const size_t tokens = text::estimate_tokens(document.lines().slice(lines));
  if (!thins_numbers || lines.empty()) return tokens;
  const size_t tokens_per_number = document[lines.begin].starts_with(' ') ? 4 : 2;
  return tokens - std::min(tokens / 2, tokens_per_number * (lines.size() - 1));
}

// On an empty line, a colon or a tab makes one token with the line's end. Other separators do not.
void ViewWriter::keep_numbered(size_t line) {
  const Listing& listing = result_.listing;
  if (listing.content(line).empty() && !document_[line].ends_with('\t')) {
    draft_.recode(line + 1, text::concat(listing.file_line(line), ':'));
  } else {
    draft_.keep(line + 1, document_[line].find_first_not_of(' '));
  }
}

void ViewWriter::keep(size_t end) {
  if (!thins_numbers_) return draft_.keep(end);
  const Listing& listing = result_.listing;
  const text::LineRange body = listing.body();
  for (size_t line = draft_.position(), next_number = line; line < end; ++line) {
    if (line < body.begin || line >= body.end) {
      draft_.keep(line + 1);
    } else if (line >= next_number || line + 1 == body.end ||
               needs_its_number(listing.content(line))) {
      keep_numbered(line);
      next_number = line + kMostLinesBetweenNumbers;
    } else {
      draft_.keep(line + 1, document_[line].size() - listing.content(line).size());
      has_thinned_ = true;
    }
  }
}

View ViewWriter::finish(View view, fold::MarkerStyle style, const std::string& why_folded) const {
  view.hash = original_hash(result_, view.first_number);
  view.text = fold::render(document_, draft_);
  // The note on numbers is needed in any style. Where nothing is hidden, no retrieval is invited.
  const bool is_full = style == fold::MarkerStyle::kFull;
  if (is_full && !why_folded.empty()) {
    view.text += fold::write_marker(
        has_thinned_ ? text::concat(why_folded, "; ", kNumbersNote) : why_folded, view.hash, style);
  } else if (why_folded.empty() && result_.arrived_folded()) {
    view.text.pop_back();
  } else if (is_full || has_thinned_) {
    text::append(view.text, "[ctxfold: ", has_thinned_ ? kNumbersNote : "repeats",
                 "; hash=", view.hash, ']');
  } else {
    view.text += fold::write_marker("", view.hash, style);
  }
  const std::string_view instructions =
      std::string_view(result_.part.text).substr(result_.listing.document().text().size());
  text::append(view.text, instructions.empty() ? "" : "\n\n", instructions);
  return view;
}

}  // namespace ctxfold::history
