#include "history/batches/chances.h"

#include <algorithm>
#include <cmath>

#include "calls/paths.h"
#include "history/batches/costs.h"
#include "history/tuning.h"
#include "text/strings.h"

namespace ctxfold::history {

Chances::Chances(const Transcript& transcript, const Liveness& liveness, const Names& names,
                 const Result& result) {
  const calls::Call& call = result.call;
  const bool is_read = !call.reads.empty();
  const double youth = 10 / real(transcript.age(result) + 3);
  const double earliness = std::pow(30 / real(transcript.steps() + 10), kTuning.decay_with_steps);
  const bool edited = liveness.activity_of(result).edited;

  const bool is_test =
      is_read && text::contains(text::lowercase(calls::file_name(call.reads[0].path)), "test");
  const double dilution = std::sqrt(kTuning.usual_names / real(names.mentioned() + 300));
  name_ = kTuning.chance_of_name * earliness * std::pow(youth, kTuning.decay_of_name) * dilution *
          (is_test ? kTuning.name_in_test : 1) *
          (call.searches || (is_read && !edited) ? kTuning.name_still_to_use : 1);

  const size_t steps_without_edit =
      liveness.edits() == 0 ? 0 : transcript.steps() - liveness.last_edit_step() - 1;
  const double shows_source = result.fate == Fate::kSuperseded      ? 0
                              : is_read || result.listing.is_diff() ? 1
                              : call.searches ? kTuning.edit_from_matches
                                              : kTuning.edit_from_other_output;
  edit_ =
      kTuning.chance_of_edit * shows_source * earliness *
      std::pow(youth / real(1 + std::min<size_t>(steps_without_edit, 30)), kTuning.decay_of_edit) *
      std::pow(kTuning.reads_before_editing, liveness.share_of_edits_after_a_read() - 0.5) *
      (edited ? kTuning.file_already_edited : 1);
}

double Chances::of_edit(const Passage& passage) const {
  return edit_ * std::sqrt(real(passage.tokens) / kTuning.usual_passage) *
         (passage.opens_file ? kTuning.edit_of_imports : 1) *
         (passage.declaration_discussed ? kTuning.declaration_discussed : 1) *
         (passage.name_discussed ? kTuning.name_discussed : 1) *
         (passage.name_searched ? kTuning.name_searched : 1);
}

double Chances::of_name(const Names::Name& name) const {
  if (name.said || name.copies > 0) return 0;
  return name_ * std::sqrt(real(name.mentions) * std::sqrt(real(name.results))) *
         (name.declared      ? kTuning.declared_name
          : name.is_constant ? kTuning.constant_name
                             : 1);
}

}  // namespace ctxfold::history
