#include "history/residue/residue.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "history/batches/costs.h"
#include "history/tuning.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

using Unit = FoldableResult::Unit;

constexpr size_t kWidestLine = 1000;
constexpr size_t kGapTokens = 8;
constexpr size_t kMarkerTokens = 30;

// The chance, in each request to come, that the agent comes back to a result for a usual name, or
// to edit a usual passage.
struct Chances {
  double name;
  double edit;
};

Chances usual_chances(const Result& result, const Evidence& evidence) {
  const auto& [transcript, liveness, names, weighed] = evidence;
  const calls::Call& call = result.call;
  const bool is_read = !call.reads.empty();
  const double youth = 10 / real(transcript.age(result) + 3);
  const double earliness = std::pow(30 / real(transcript.steps() + 10), kTuning.decay_with_steps);
  const bool edited = liveness.activity_of(result).edited;
  const bool is_test =
      is_read && text::contains(text::lowercase(calls::file_name(call.reads[0].path)), "test");
  const double dilution = std::sqrt(kTuning.usual_names / real(names.mentioned() + 300));
  const size_t steps_without_edit =
      liveness.edits() == 0 ? 0 : transcript.steps() - liveness.last_edit_step() - 1;
  const double shows_source = result.fate == Fate::kSuperseded      ? 0
                              : is_read || result.listing.is_diff() ? 1
                              : call.searches ? kTuning.edit_from_matches
                                              : kTuning.edit_from_other_output;
  return {kTuning.chance_of_name * earliness * std::pow(youth, kTuning.decay_of_name) * dilution *
              (is_test ? kTuning.name_in_test : 1) *
              (call.searches || (is_read && !edited) ? kTuning.name_still_to_use : 1),
          kTuning.chance_of_edit * shows_source * earliness *
              std::pow(youth / real(1 + std::min<size_t>(steps_without_edit, 30)),
                       kTuning.decay_of_edit) *
              std::pow(kTuning.reads_before_editing, liveness.share_of_edits_after_a_read() - 0.5) *
              (edited ? kTuning.file_already_edited : 1)};
}

// That a name will be used again, if it goes out of sight with this result.
double chance_of(const Names::Name& name, double usual) {
  if (name.said || name.copies > 0) return 0;
  return usual * std::sqrt(real(name.mentions) * std::sqrt(real(name.results))) *
         (name.declared      ? kTuning.declared_name
          : name.is_constant ? kTuning.constant_name
                             : 1);
}

class Chooser {
 public:
  Chooser(const FoldableResult& foldable, const Evidence& evidence)
      : foldable_(foldable),
        layout_(foldable.layout()),
        is_shown_(foldable.names().size()),
        last_counted_(is_shown_.size()),
        choice_{.kept = std::vector<bool>(foldable.document().size()),
                .tokens = kMarkerTokens + kGapTokens} {
    const Names& names = evidence.names;
    const Chances usual = usual_chances(foldable.result(), evidence);
    std::vector<bool> near_discussed(is_shown_.size());
    for (const Unit& unit : foldable.units()) {
      const std::span<const uint32_t> places = foldable.names_in(unit.lines);
      const auto any_name = [&](bool Names::Name::* is) {
        return std::ranges::any_of(
            places, [&](uint32_t place) { return names[foldable.names()[place]].*is; });
      };
      const bool is_discussed = any_name(&Names::Name::discussed);
      const bool declares_discussed =
          std::ranges::any_of(unit.declared, [&](Names::Id id) { return names[id].discussed; });
      const bool may_be_edited = unit.is_passage && !evidence.weighed_already.contains(unit.digest);
      edit_chances_.push_back((may_be_edited ? usual.edit : 0) *
                              std::sqrt(real(unit.tokens) / kTuning.usual_passage) *
                              (unit.opens_file ? kTuning.edit_of_imports : 1) *
                              (declares_discussed ? kTuning.declaration_discussed : 1) *
                              (is_discussed ? kTuning.name_discussed : 1) *
                              (any_name(&Names::Name::searched) ? kTuning.name_searched : 1));
      for (const uint32_t place : places)
        near_discussed[place] = near_discussed[place] || is_discussed;
    }
    for (size_t place = 0; place < near_discussed.size(); ++place)
      name_chances_.push_back(chance_of(names[foldable.names()[place]], usual.name) *
                              (near_discussed[place] ? kTuning.name_discussed : 1));

    const View& view = foldable.result().view;
    available_.assign(choice_.kept.size(), view.kept.empty());
    for (const text::LineRange kept : view.kept) {
      for (size_t line = kept.begin; line < std::min(kept.end, available_.size()); ++line)
        available_[line] = true;
    }
  }

  Choice choose(double tokens_per_need, std::span<const text::LineRange> pinned) && {
    keep({0, layout_.body.begin});
    keep({layout_.body.end, choice_.kept.size()});
    for (const text::LineRange lines : layout_.essentials) keep(lines);
    for (const text::LineRange lines : pinned) keep_with_headings(lines);
    if (foldable_.result().fate != Fate::kSuperseded) keep_outline();
    keep_likely_units(tokens_per_need);
    count_what_goes();
    return std::move(choice_);
  }

 private:
  bool all_kept(text::LineRange lines) const {
    for (size_t line = lines.begin; line < lines.end; ++line) {
      if (!choice_.kept[line]) return false;
    }
    return true;
  }

  bool may_add(text::LineRange lines) const {
    for (size_t line = lines.begin; line < lines.end; ++line) {
      if (!available_[line] || foldable_.document()[line].size() > kWidestLine) return false;
    }
    return !all_kept(lines);
  }

  // Lines beside a kept one make no new gap.
  size_t gap_tokens(text::LineRange lines) const {
    const bool joins = lines.begin == 0 || lines.end == choice_.kept.size() ||
                       choice_.kept[lines.begin - 1] || choice_.kept[lines.begin] ||
                       choice_.kept[lines.end];
    return joins ? 0 : kGapTokens;
  }

  void keep(text::LineRange lines) {
    if (all_kept(lines)) return;
    choice_.tokens += foldable_.tokens_of(lines) + gap_tokens(lines);
    for (size_t line = lines.begin; line < lines.end; ++line) choice_.kept[line] = true;
    for (const uint32_t place : foldable_.names_in(lines)) is_shown_[place] = true;
  }

  void keep_with_headings(text::LineRange lines) {
    keep(lines);
    for (size_t line = lines.begin; line < lines.end; ++line) {
      for (size_t above = layout_.headings[line]; above < lines.begin;
           above = layout_.headings[above])
        keep({above, above + 1});
    }
  }

  void keep_outline() {
    const auto share = static_cast<size_t>(kTuning.outline_share * real(foldable_.result().tokens));
    const size_t limit = choice_.tokens + std::max(kTuning.fewest_outline_tokens, share);
    for (const size_t line : layout_.outline) {
      if (choice_.tokens >= limit) break;
      if (may_add({line, line + 1})) keep_with_headings({line, line + 1});
    }
  }

  // How often the agent would come back for this unit, were it to go.
  double needs_of(size_t unit) {
    double needs = edit_chances_[unit];
    ++countings_;
    for (const uint32_t place : foldable_.names_in(foldable_.units()[unit].lines)) {
      if (!is_shown_[place] && std::exchange(last_counted_[place], countings_) != countings_)
        needs += name_chances_[place];
    }
    return needs;
  }

  void keep_likely_units(double tokens_per_need) {
    const std::vector<Unit>& units = foldable_.units();
    const auto yield = [&](size_t unit) {
      return needs_of(unit) * tokens_per_need / real(units[unit].tokens + kGapTokens);
    };
    std::vector<std::pair<double, size_t>> ranked;
    for (size_t unit = 0; unit < units.size(); ++unit) {
      if (const double own = yield(unit); own >= 1) ranked.emplace_back(-own, unit);
    }
    std::ranges::sort(ranked);
    for (const auto& [rank, unit] : ranked) {
      // A better unit may have shown its names by now.
      if (may_add(units[unit].lines) && yield(unit) >= 1) keep_with_headings(units[unit].lines);
    }
  }

  void count_what_goes() {
    for (size_t place = 0; place < is_shown_.size(); ++place) {
      if (is_shown_[place]) choice_.kept_names.push_back(foldable_.names()[place]);
    }
    for (size_t unit = 0; unit < foldable_.units().size(); ++unit) {
      const text::LineRange lines = foldable_.units()[unit].lines;
      if (!may_add(lines)) continue;
      choice_.expected_needs += needs_of(unit);
      for (const uint32_t place : foldable_.names_in(lines)) is_shown_[place] = true;
    }
  }

  const FoldableResult& foldable_;
  const Layout& layout_;
  std::vector<bool> available_;       // by line
  std::vector<double> edit_chances_;  // by unit
  // By a name's place among the result's.
  std::vector<double> name_chances_;
  std::vector<bool> is_shown_;
  std::vector<size_t> last_counted_;  // so that a unit counts each name once
  size_t countings_ = 0;
  Choice choice_;
};

}  // namespace

Choice choose_lines(const FoldableResult& foldable, const Evidence& evidence,
                    double tokens_per_need, std::span<const text::LineRange> pinned) {
  return Chooser(foldable, evidence).choose(tokens_per_need, pinned);
}

}  // namespace ctxfold::history
