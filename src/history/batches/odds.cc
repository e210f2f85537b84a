#include "history/batches/odds.h"

#include <algorithm>
#include <cmath>

namespace ctxfold::history {
namespace {

// For a name seen once, and a region of kUsualRegion tokens, in a result of kUsualResult tokens
// that is 7 steps old at step 20.
constexpr double kChanceOfName = 0.001;
constexpr double kChanceOfEdit = 0.006;
constexpr double kUsualRegion = 250;
constexpr double kUsualResult = 2000;

// An agent uses only so many names a step. Past this many, each is less likely to be among them.
constexpr double kUsualNames = 2500;

// Chances fall as a result ages and as the conversation goes on, and rise with repetition.
constexpr double kDecay = 0.7;
constexpr double kSlowDecay = 0.4;
constexpr double kBeforeFirstEdit = 1.5;
// Work on a file that has been edited is more often over than still to come.
constexpr double kFileAlreadyEdited = 0.28;
constexpr double kNameInUneditedFile = 2;
constexpr double kTellingName = 2;  // of a declaration or file; a member or constant is the inverse
// Agents go on to edit what they have talked about or searched for.
constexpr double kDeclarationDiscussed = 3;
constexpr double kNameDiscussed = 2.7;
constexpr double kNameSearched = 1.7;
// What an agent has picked out matters more, line for line, than what it has taken in whole: a
// short result, a search's matches, a read from the middle of a file.
constexpr double kBrevityOfName = 0.3;
constexpr double kBrevityOfEdit = 0.5;
constexpr double kNameInMatches = 2.5;
constexpr double kEditInExcerpt = 1.4;

}  // namespace

Odds::Odds(const Transcript& transcript, const Liveness& liveness, const Names& names,
           const Result& result) {
  const double youth = 10.0 / static_cast<double>(transcript.age(result) + 3);
  const double earliness = 30.0 / static_cast<double>(transcript.steps() + 10);
  const double ahead = std::pow(earliness, kDecay) * (liveness.edits() == 0 ? kBeforeFirstEdit : 1);
  const bool edited = liveness.activity_of(result).edited;
  const double dilution =
      kUsualNames / std::max(kUsualNames, static_cast<double>(names.mentioned()));
  const calls::Call& call = result.call;
  const double brevity = kUsualResult / static_cast<double>(std::max<size_t>(result.tokens, 1));
  const bool is_excerpt = !call.reads.empty() && call.reads.front().first > 1;
  name_ = kChanceOfName * dilution * ahead * std::pow(youth, kSlowDecay) *
          std::pow(brevity, kBrevityOfName) * (call.searches ? kNameInMatches : 1) *
          (call.reads.empty() || edited ? 1 : kNameInUneditedFile);
  edit_ = result.fate == Fate::kSuperseded
              ? 0
              : kChanceOfEdit * ahead * std::pow(youth, kDecay) *
                    std::pow(brevity, kBrevityOfEdit) * (is_excerpt ? kEditInExcerpt : 1) *
                    (edited ? kFileAlreadyEdited : 1);
}

double Odds::of_name(const Names::Name& name) const {
  if (name.said || name.copies > 0) return 0;
  const bool weak = name.form == Names::Form::kConstant || name.form == Names::Form::kMember;
  const bool strong = name.declared || name.form == Names::Form::kFile;
  const double repetition =
      name.mentions > 1 ? std::pow(static_cast<float>(name.mentions), static_cast<float>(kDecay))
                        : 1;
  return name_ * repetition * (strong ? kTellingName : weak ? 1 / kTellingName : 1);
}

double Odds::of_edit(const Names& names, size_t tokens, std::span<const Names::Id> declared,
                     std::span<const Names::Id> held) const {
  const auto factor = [&](std::span<const Names::Id> ids, bool Names::Name::* flag, double if_any) {
    return std::ranges::any_of(ids, [&](Names::Id id) { return names[id].*flag; }) ? if_any : 1;
  };
  return edit_ * std::sqrt(static_cast<double>(tokens) / kUsualRegion) *
         factor(declared, &Names::Name::discussed, kDeclarationDiscussed) *
         factor(held, &Names::Name::discussed, kNameDiscussed) *
         factor(held, &Names::Name::searched, kNameSearched);
}

}  // namespace ctxfold::history
