#pragma once

#include "history/repeats/spans.h"
#include "history/repeats/wording.h"
#include "history/settings.h"
#include "history/staleness/liveness.h"
#include "history/transcript.h"

namespace ctxfold::history {

// Writes the views that hide nothing: pointers in place of what the request already shows, and
// fewer line numbers. The text of every other line stays byte for byte.
class Shortener {
 public:
  Shortener(const Transcript& transcript, const Liveness& liveness, const Settings& settings)
      : transcript_(transcript), liveness_(liveness), settings_(settings), names_(transcript) {}

  // The original, where a view would save too little.
  View shorten(const Result& result, bool with_pointers = true);
  // Whether that could give a view. The result need not be in the transcript yet.
  bool may_shorten(const Result& result);

  // Does a small part of what later calls will need. False once there is no more.
  bool read_ahead() { return settings_.pointers && spans_.read_ahead(transcript_); }

 private:
  View point_at_spans(const Result& result, std::vector<SpanIndex::Span> spans);
  View point_at_same_view(const Result& result, const Result& target);
  View point_at_own_arguments(const Result& result) const;

  const Transcript& transcript_;
  const Liveness& liveness_;
  const Settings& settings_;
  SpanIndex spans_;
  TargetNames names_;
};

// Whether the agent asks again for what it was just pointed to, which is a cost of that pointer.
bool repeats_what_was_pointed_to(const Transcript& transcript, const Liveness& liveness,
                                 const Result& result);

// Whether it does so, or an edit has just failed on its idea of the file.
bool wants_it_in_full(const Transcript& transcript, const Liveness& liveness, const Result& result);

// Whether one of a result's pointers leads to a line that the request no longer shows.
bool dangles(const Transcript& transcript, const Result& result);

}  // namespace ctxfold::history
