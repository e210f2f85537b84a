#include "history/residue/residue.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "fold/render.h"
#include "history/tuning.h"
#include "history/wording.h"
#include "text/instructions.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

constexpr size_t kWidestLine = 1000;
constexpr size_t kGapTokens = 8;
constexpr size_t kMarkerTokens = 30;

std::string_view say_fate(Fate fate) {
  switch (fate) {
    case Fate::kStale:
      return "file changed since";
    case Fate::kSuperseded:
      return "superseded later";
    case Fate::kRerun:
      return "run again later";
    case Fate::kResolved:
      return "succeeded later";
    default:
      return "old";
  }
}

// A file's lines stay as they are, CRs included. Other output is read as the strategies read it.
fold::Document document_of(const Result& result, const std::string* original) {
  if (original != nullptr)
    return fold::Document(
        std::string_view(*original).substr(0, text::find_appended_instructions(*original)));
  const fold::Document& verbatim = result.listing.document();
  if (!result.call.reads.empty() && verbatim.size() > 1) return verbatim;
  fold::Document resolved(verbatim.text());
  return resolved.text().data() == verbatim.text().data() ? verbatim : resolved;
}

}  // namespace

class FoldableResult::Chooser {
 public:
  Chooser(const FoldableResult& foldable, const Names& names, const Chances& chances,
          double tokens_per_need)
      : foldable_(foldable), names_(names), chances_(chances), tokens_per_need_(tokens_per_need) {
    const View& view = foldable.result_.view;
    choice_ = {.kept = std::vector<bool>(foldable.document_.size()),
               .tokens = kMarkerTokens + kGapTokens};
    available_.assign(choice_.kept.size(), view.kind != View::Kind::kFolded);
    for (const text::LineRange kept : view.kept) {
      for (size_t line = kept.begin; line < std::min(kept.end, available_.size()); ++line)
        available_[line] = true;
    }
  }

  Choice choose(std::span<const text::LineRange> pinned) && {
    keep({0, foldable_.body().begin}, 0);
    keep({foldable_.body().end, choice_.kept.size()}, 0);
    for (const text::LineRange lines : pinned) keep(lines, kGapTokens);
    keep_regions();
    if (foldable_.result_.fate != Fate::kSuperseded) keep_landmarks();
    keep_names();
    return std::move(choice_);
  }

 private:
  static constexpr double kCounted = -1;

  void keep(text::LineRange lines, size_t gap_tokens) {
    for (size_t line = lines.begin; line < lines.end; ++line) choice_.kept[line] = true;
    choice_.tokens += text::estimate_tokens(foldable_.document_.lines().slice(lines)) + gap_tokens;
  }

  bool may_add(size_t line) const {
    return available_[line] && !choice_.kept[line] &&
           foldable_.document_[line].size() <= kWidestLine;
  }

  void keep_regions() {
    for (const Stretch& stretch : foldable_.stretches_) {
      bool whole = !stretch.lines.empty();
      for (size_t line = stretch.lines.begin; whole && line < stretch.lines.end; ++line)
        whole = available_[line];
      if (!whole) continue;
      const double chance =
          chances_.of_edit(names_, stretch.tokens, stretch.declared,
                           foldable_.names_between(stretch.names_begin, stretch.names_end));
      if (chance * tokens_per_need_ >= static_cast<double>(stretch.tokens + kGapTokens)) {
        keep(stretch.lines, kGapTokens);
      } else {
        choice_.expected_needs += chance;
      }
    }
  }

  void keep_landmarks() {
    const size_t limit =
        choice_.tokens +
        std::max(kTuning.fewest_outline_tokens,
                 static_cast<size_t>(static_cast<double>(foldable_.result_.tokens) *
                                     kTuning.outline_share));
    for (const size_t line : foldable_.landmarks_) {
      if (choice_.tokens >= limit) break;
      if (may_add(line)) keep({line, line + 1}, kGapTokens);
    }
  }

  double needs_of(const Line& line) const {
    double needs = 0;
    for (const uint32_t slot : foldable_.slots_of(line))
      needs += std::max(0.0, name_chances_[slot]);
    return needs;
  }

  void count_names_of(const Line& line) {
    for (const uint32_t slot : foldable_.slots_of(line)) name_chances_[slot] = kCounted;
  }

  void keep_names() {
    name_chances_.reserve(foldable_.distinct_.size());
    for (const Names::Id id : foldable_.distinct_)
      name_chances_.push_back(chances_.of_name(names_[id]));
    for (const Line& line : foldable_.lines_) {
      if (choice_.kept[line.number]) count_names_of(line);
    }
    const auto yield = [&](const Line& line) {
      return needs_of(line) * tokens_per_need_ / line.tokens;
    };
    std::vector<std::pair<double, const Line*>> ranked;
    for (const Line& line : foldable_.lines_) {
      if (const double own = may_add(line.number) ? yield(line) : 0; own >= 1)
        ranked.emplace_back(-own, &line);
    }
    std::ranges::sort(ranked);
    for (const auto& [rank, line] : ranked) {
      if (yield(*line) < 1) continue;  // a better line has shown its names
      keep({line->number, line->number + 1}, kGapTokens);
      count_names_of(*line);
    }
    for (size_t slot = 0; slot < name_chances_.size(); ++slot) {
      if (name_chances_[slot] == kCounted) choice_.kept_names.push_back(foldable_.distinct_[slot]);
    }
    for (const Line& line : foldable_.lines_) {
      if (choice_.kept[line.number] || !available_[line.number]) continue;
      choice_.expected_needs += needs_of(line);
      count_names_of(line);
    }
  }

  const FoldableResult& foldable_;
  const Names& names_;
  const Chances& chances_;
  double tokens_per_need_;
  std::vector<bool> available_;
  std::vector<double> name_chances_;  // by slot; kCounted once a line has accounted for the name
  Choice choice_;
};

FoldableResult::FoldableResult(const Result& result, std::optional<std::string> original,
                               Names& names)
    : result_(result),
      original_(original ? std::make_unique<const std::string>(std::move(*original)) : nullptr),
      document_(document_of(result, original_.get())),
      is_exact_(document_.text().data() == result.part.text.data()) {
  find_names(names);
  Layout layout = find_layout(result, document_);
  landmarks_ = std::move(layout.landmarks);
  add_stretches(layout.regions, names);
}

void FoldableResult::find_names(Names& names) {
  // What the view on arrival left out has not been missed so far.
  std::vector<Names::Id> found;
  if (original_) names.find(result_.part.text, found);
  const boost::unordered_flat_set<Names::Id> was_shown(found.begin(), found.end());
  for (size_t line = body().begin; line < body().end; ++line) {
    found.clear();
    names.find(document_[line], found);
    if (original_) std::erase_if(found, [&](Names::Id id) { return !was_shown.contains(id); });
    if (found.empty()) continue;
    std::ranges::sort(found);
    const auto begin = static_cast<uint32_t>(names_.size());
    std::ranges::unique_copy(found, std::back_inserter(names_));
    const auto tokens = static_cast<uint32_t>(text::estimate_tokens(document_[line]) + kGapTokens);
    lines_.push_back(
        {static_cast<uint32_t>(line), tokens, begin, static_cast<uint32_t>(names_.size())});
  }
  boost::unordered_flat_map<Names::Id, uint32_t> slots(names_.size());
  for (const Names::Id id : names_) {
    const auto [slot, is_new] = slots.try_emplace(id, static_cast<uint32_t>(distinct_.size()));
    if (is_new) distinct_.push_back(id);
    slots_.push_back(slot->second);
  }
}

void FoldableResult::add_stretches(const std::vector<Region>& regions, Names& names) {
  const auto names_from = [&](size_t number) -> size_t {
    const auto line = std::ranges::lower_bound(lines_, number, {}, &Line::number);
    return line == lines_.end() ? names_.size() : line->names_begin;
  };
  for (const Region& region : regions) {
    const size_t tokens = text::estimate_tokens(document_.lines().slice(region.lines));
    stretches_.push_back(
        {region.lines, tokens, {}, names_from(region.lines.begin), names_from(region.lines.end)});
    names.find(region.declared_name, stretches_.back().declared);
  }
}

void FoldableResult::declare(Names& names) const {
  for (const Stretch& stretch : stretches_) {
    for (const Names::Id id : stretch.declared) names[id].declared = true;
  }
}

FoldableResult::Choice FoldableResult::choose(const Names& names, const Chances& chances,
                                              double tokens_per_need,
                                              std::span<const text::LineRange> pinned) const {
  return Chooser(*this, names, chances, tokens_per_need).choose(pinned);
}

View FoldableResult::write(const Choice& choice, fold::MarkerStyle style) const {
  const fold::Draft draft = fold::keep_lines(document_, choice.kept);
  View view{.kind = View::Kind::kFolded,
            .first_number = is_exact_ ? result_.listing.first_number() : 1,
            .kept_exactly = is_exact_};
  for (const fold::Piece& piece : draft.pieces()) {
    if (piece.kind == fold::Piece::Kind::kKept) view.kept.push_back(piece.lines);
  }
  view.hash = original_hash(result_, view.first_number);
  const std::string summary = text::concat(result_.call.reads.empty() ? "result" : "read",
                                           " folded, ", say_fate(result_.fate));
  view.text = finish_view(result_, fold::render(document_, draft), summary, view.hash, style);
  return view;
}

}  // namespace ctxfold::history
