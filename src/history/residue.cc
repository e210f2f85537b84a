#include "history/residue.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <span>

#include "fold/render.h"
#include "history/layout.h"
#include "history/tune.h"
#include "history/wording.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

constexpr size_t kWidestLine = 400;
constexpr size_t kGapTokens = 8;
constexpr size_t kMarkerTokens = 40;
constexpr size_t kFewestLandmarkTokens = 60;

// A name that comes up often is more likely to come up again.
double weight_of(const Names::Name& name) {
  if (name.said || name.copies > 0) return 0;
  return std::pow(name.mentions, TUNE(CNT, 0.6)) * (name.declared ? TUNE(WDECL, 2) : 1) *
         (name.form == Names::Form::kConstant ? TUNE(UNL, 0.4)
          : name.form == Names::Form::kFile   ? TUNE(WFILE, 1.5)
          : name.form == Names::Form::kMember ? TUNE(WMEM, 0.5)
                                              : 1);
}

std::string_view say_fate(const Result& result) {
  switch (result.fate) {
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

fold::Document document_of(const Result& result, const std::string* original, bool is_listing) {
  if (is_listing) return result.listing.document();
  const std::string_view text = original != nullptr ? *original : result.part.text;
  return fold::Document(text.substr(0, fold::find_appended_instructions(text)));
}

}  // namespace

Dossier::Dossier(const Result& result, std::optional<std::string> original, Names& names)
    : result_(result),
      original_(original ? std::make_unique<const std::string>(std::move(*original)) : nullptr),
      is_listing_(!original_ && result.listing.size() > 1 &&
                  result.listing.file_line(result.listing.body().begin) != 0),
      document_(document_of(result, original_.get(), is_listing_)) {
  // What the view on arrival left out has not been missed so far.
  std::vector<Names::Id> shown;
  if (original_) names.find(result.part.text, shown);
  const boost::unordered_flat_set<Names::Id> was_shown(shown.begin(), shown.end());
  for (size_t line = body().begin; line < body().end; ++line) {
    const auto begin = static_cast<uint32_t>(names_.size());
    names.find(document_[line], names_);
    if (original_)
      names_.erase(std::remove_if(names_.begin() + begin, names_.end(),
                                  [&](Names::Id id) { return !was_shown.contains(id); }),
                   names_.end());
    if (names_.size() == begin) continue;
    std::sort(names_.begin() + begin, names_.end());
    names_.erase(std::unique(names_.begin() + begin, names_.end()), names_.end());
    const auto tokens = static_cast<uint32_t>(text::estimate_tokens(document_[line]) + kGapTokens);
    lines_.push_back(
        {static_cast<uint32_t>(line), tokens, begin, static_cast<uint32_t>(names_.size())});
  }
  Layout layout = find_layout(result, document_);
  landmarks_ = std::move(layout.landmarks);
  add_stretches(layout.regions, names);
}

void Dossier::add_stretches(const std::vector<Region>& regions, Names& names) {
  const auto names_from = [&](size_t number) -> size_t {
    const auto line = std::ranges::lower_bound(lines_, number, {}, &Line::number);
    return line == lines_.end() ? names_.size() : line->names_begin;
  };
  for (const Region& region : regions) {
    const size_t tokens = text::estimate_tokens(document_.lines().slice(region.lines));
    stretches_.push_back(
        {region.lines, tokens, {}, names_from(region.lines.begin), names_from(region.lines.end)});
    names.find(region.declared_name, stretches_.back().declared);
    for (const Names::Id id : stretches_.back().declared) names[id].declared = true;
  }
}

text::LineRange Dossier::body() const {
  return is_listing_ ? result_.listing.body() : text::LineRange{0, document_.size()};
}

Dossier::Choice Dossier::choose(const Names& names, const Terms& terms) const {
  Choice choice{.kept = std::vector<bool>(document_.size()), .tokens = kMarkerTokens + kGapTokens};
  for (size_t line = 0; line < document_.size(); ++line) {
    choice.kept[line] = line < body().begin || line >= body().end;
    if (choice.kept[line]) choice.tokens += text::estimate_tokens(document_[line]);
  }
  keep_regions(names, terms, choice);
  if (terms.with_outline) keep_landmarks(choice);
  keep_names(names, terms, choice);
  return choice;
}

// Agents go on to edit what they have talked about or searched for.
void Dossier::keep_regions(const Names& names, const Terms& terms, Choice& choice) const {
  for (const Stretch& stretch : stretches_) {
    const std::span<const Names::Id> held(names_.data() + stretch.names_begin,
                                          stretch.names_end - stretch.names_begin);
    const auto any = [&](std::span<const Names::Id> ids, bool Names::Name::* flag) {
      return std::ranges::any_of(ids, [&](Names::Id id) { return names[id].*flag; });
    };
    const double chance = terms.chance_of_edit *
                          std::pow(static_cast<double>(stretch.tokens) / 250, TUNE(ELEN, 0.5)) *
                          (any(stretch.declared, &Names::Name::discussed) ? TUNE(EDECL, 3) : 1) *
                          (any(held, &Names::Name::discussed) ? TUNE(EDISC, 2.7) : 1) *
                          (any(held, &Names::Name::searched) ? TUNE(ESRCH, 1.7) : 1);
    if (chance * terms.tokens_per_need < static_cast<double>(stretch.tokens + kGapTokens)) {
      choice.chance_of_need += chance;
      continue;
    }
    for (size_t line = stretch.lines.begin; line < stretch.lines.end; ++line)
      choice.kept[line] = true;
    choice.tokens += stretch.tokens + kGapTokens;
  }
}

void Dossier::keep_landmarks(Choice& choice) const {
  size_t budget = std::max<size_t>(kFewestLandmarkTokens, result_.tokens * TUNE(OUTL, 0.03));
  for (const size_t line : landmarks_) {
    const size_t tokens =
        text::estimate_tokens(document_[line].substr(0, kWidestLine)) + kGapTokens;
    if (choice.kept[line] || (tokens > budget && line != landmarks_.front())) continue;
    choice.kept[line] = true;
    choice.tokens += tokens;
    budget -= std::min(tokens, budget);
  }
}

void Dossier::keep_names(const Names& names, const Terms& terms, Choice& choice) const {
  boost::unordered_flat_set<Names::Id> covered;
  const auto worth = [&](const Line& line) {
    double weight = 0;
    for (size_t i = line.names_begin; i < line.names_end; ++i) {
      if (const double own = weight_of(names[names_[i]]); own > 0 && !covered.contains(names_[i]))
        weight += own;
    }
    return weight * terms.chance_of_name;
  };
  const auto cover = [&](const Line& line) {
    covered.insert(names_.begin() + line.names_begin, names_.begin() + line.names_end);
  };
  const auto pays = [&](const Line& line) {
    return document_[line.number].size() <= kWidestLine &&
           worth(line) * terms.tokens_per_need >= line.tokens;
  };
  for (const Line& line : lines_) {
    if (choice.kept[line.number]) cover(line);
  }
  std::vector<std::pair<double, const Line*>> ranked;
  for (const Line& line : lines_) {
    if (pays(line)) ranked.emplace_back(-worth(line) / line.tokens, &line);
  }
  std::ranges::sort(ranked);
  for (const auto& [rank, line] : ranked) {
    if (!pays(*line)) continue;
    choice.kept[line->number] = true;
    choice.tokens += line->tokens;
    cover(*line);
  }
  choice.kept_names.assign(covered.begin(), covered.end());
  for (const Line& line : lines_) {
    if (choice.kept[line.number]) continue;
    choice.chance_of_need += worth(line);
    cover(line);
  }
}

View Dossier::write(const Choice& choice, fold::MarkerStyle style) const {
  fold::Draft draft;
  const fold::Draft whole_lines = fold::keep_lines(document_, choice.kept);
  for (const fold::Piece& piece : whole_lines.pieces()) {
    if (piece.kind == fold::Piece::Kind::kGap) draft.gap(piece.lines.end);
    for (size_t line = draft.position(); line < piece.lines.end; ++line) {
      document_[line].size() > kWidestLine ? draft.clip(kWidestLine) : draft.keep(line + 1);
    }
  }
  View view{.kind = View::Kind::kFolded,
            .first_number = is_listing_ ? result_.listing.first_number() : 1};
  view.hash = original_hash(result_, view.first_number);
  const std::string summary =
      text::concat(result_.call.reads.empty() ? "result" : "read", " folded, ", say_fate(result_));
  view.text = finish_view(result_, fold::render(document_, draft), summary, view.hash, style);
  return view;
}

}  // namespace ctxfold::history
