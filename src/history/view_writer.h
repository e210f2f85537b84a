// How the planner writes a view.
#pragma once

#include <string>
#include <string_view>

#include "fold/draft.h"
#include "history/settings.h"
#include "history/transcript.h"

namespace ctxfold::history {

// Whether a text holds what reads as one of ctxfold's gaps or markers.
bool has_mark(std::string_view text);

// Whether most of this result's line numbers may be left out.
bool may_thin_numbers(const Result& result, const Settings& settings);

// About how many tokens some of a result's lines take in a view.
size_t tokens_sent_for(const Result& result, text::LineRange lines, bool thins_numbers);

// Accounts for the lines of a result in order, and then writes its view.
class ViewWriter {
 public:
  // `document` holds the result's own lines, or those of its stored original.
  ViewWriter(const Result& result, const fold::Document& document, bool thins_numbers)
      : result_(result), document_(document), thins_numbers_(thins_numbers) {}

  // Each of these takes the line before which it ends. A run of kept lines takes one call.
  void keep(size_t end);
  void gap(size_t end, std::string note = {}) { draft_.gap(end, std::move(note)); }
  void replace(size_t end, std::string_view line) { draft_.recode(end, std::string(line)); }
  void add_line(std::string_view line) { replace(draft_.position(), line); }

  // Gives `view` its hash and its text: the lines, the marker, and any instructions that the host
  // appended to the result. `why_folded` is empty if the only gaps are pointers; a view from
  // arrival then has its marker among its lines.
  View finish(View view, fold::MarkerStyle style, const std::string& why_folded = "") const;

 private:
  void keep_numbered(size_t line);

  const Result& result_;
  const fold::Document& document_;
  bool thins_numbers_;
  bool has_thinned_ = false;
  fold::Draft draft_;
};

}  // namespace ctxfold::history
