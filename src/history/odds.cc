#include "history/odds.h"

#include <algorithm>
#include <cmath>

#include "history/tune.h"

namespace ctxfold::history {

Odds::Odds(const Transcript& transcript, const Liveness& liveness, const Result& result) {
  const double youth = 10.0 / static_cast<double>(transcript.age(result) + 3);
  const double earliness = 30.0 / static_cast<double>(transcript.steps() + 10);
  const double ahead =
      std::pow(earliness, TUNE(ET, 0.7)) * (liveness.edits() == 0 ? TUNE(NOED, 1.5) : 1);
  const bool edited = liveness.activity_of(result).edited;
  name_ = TUNE(P0, 0.001) * ahead * std::pow(youth, TUNE(PA, 0.4)) *
          (result.call.reads.empty() || edited ? 1 : TUNE(PFILE, 2));
  edit_ = result.fate == Fate::kSuperseded
              ? 0
              : TUNE(E0, 0.006) * ahead * std::pow(youth, TUNE(EA, 0.7)) *
                    (edited ? TUNE(EED, 0.4) : 1);
}

double Odds::of_name(const Names::Name& name) const {
  if (name.said || name.copies > 0) return 0;
  const bool weak = name.form == Names::Form::kConstant || name.form == Names::Form::kMember;
  const bool strong = name.declared || name.form == Names::Form::kFile;
  return name_ * std::pow(name.mentions, TUNE(CNT, 0.7)) *
         (strong ? TUNE(WS, 2)
          : weak ? TUNE(WW, 0.5)
                 : 1);
}

double Odds::of_edit(const Names& names, size_t tokens, std::span<const Names::Id> declared,
                     std::span<const Names::Id> held) const {
  const auto any = [&](std::span<const Names::Id> ids, bool Names::Name::* flag) {
    return std::ranges::any_of(ids, [&](Names::Id id) { return names[id].*flag; });
  };
  return edit_ * std::pow(static_cast<double>(tokens) / 250, TUNE(ELEN, 0.5)) *
         (any(declared, &Names::Name::discussed) ? TUNE(EDECL, 3) : 1) *
         (any(held, &Names::Name::discussed) ? TUNE(EDISC, 2.7) : 1) *
         (any(held, &Names::Name::searched) ? TUNE(ESRCH, 1.7) : 1);
}

}  // namespace ctxfold::history
