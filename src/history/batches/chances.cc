#include "history/batches/chances.h"

#include <algorithm>
#include <cmath>

#include "history/tuning.h"

namespace ctxfold::history {

Chances::Chances(const Transcript& transcript, const Liveness& liveness, const Names& names,
                 const Result& result) {
  const double youth = 10.0 / static_cast<double>(transcript.age(result) + 3);
  const double earliness = 30.0 / static_cast<double>(transcript.steps() + 10);
  const double ahead =
      std::pow(earliness, kTuning.decay) * (liveness.edits() == 0 ? kTuning.before_first_edit : 1);
  const bool edited = liveness.activity_of(result).edited;
  const double dilution =
      kTuning.usual_names / std::max(kTuning.usual_names, static_cast<double>(names.mentioned()));
  const calls::Call& call = result.call;
  const double brevity =
      kTuning.usual_result / static_cast<double>(std::max<size_t>(result.tokens, 1));
  const bool is_excerpt = !call.reads.empty() && call.reads.front().first > 1;
  name_ = kTuning.chance_of_name * dilution * ahead * std::pow(youth, kTuning.slow_decay) *
          std::pow(brevity, kTuning.brevity_of_name) *
          (call.searches ? kTuning.name_in_matches : 1) *
          (call.reads.empty() || edited ? 1 : kTuning.name_in_unedited_file);
  edit_ = result.fate == Fate::kSuperseded
              ? 0
              : kTuning.chance_of_edit * ahead * std::pow(youth, kTuning.decay) *
                    std::pow(brevity, kTuning.brevity_of_edit) *
                    (is_excerpt ? kTuning.edit_in_excerpt : 1) *
                    (edited ? kTuning.file_already_edited : 1);
}

double Chances::of_name(const Names::Name& name) const {
  if (name.said || name.copies > 0) return 0;
  const bool weak = name.form == Names::Form::kConstant || name.form == Names::Form::kMember;
  const bool strong = name.declared || name.form == Names::Form::kFile;
  const double repetition = name.mentions > 1 ? std::pow(static_cast<float>(name.mentions),
                                                         static_cast<float>(kTuning.decay))
                                              : 1;
  return name_ * repetition * (strong ? kTuning.telling_name : weak ? 1 / kTuning.telling_name : 1);
}

double Chances::of_edit(const Names& names, size_t tokens, std::span<const Names::Id> declared,
                        std::span<const Names::Id> held) const {
  const auto factor = [&](std::span<const Names::Id> ids, bool Names::Name::* flag, double if_any) {
    return std::ranges::any_of(ids, [&](Names::Id id) { return names[id].*flag; }) ? if_any : 1;
  };
  return edit_ * std::sqrt(static_cast<double>(tokens) / kTuning.usual_region) *
         factor(declared, &Names::Name::discussed, kTuning.declaration_discussed) *
         factor(held, &Names::Name::discussed, kTuning.name_discussed) *
         factor(held, &Names::Name::searched, kTuning.name_searched);
}

}  // namespace ctxfold::history
