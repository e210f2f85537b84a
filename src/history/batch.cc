#include "history/batch.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "history/tune.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

#define kSmallestFold size_t(TUNE(SMALL, 150))

#define kSmallestRefold size_t(TUNE(REFOLD, 300))

double real(size_t count) { return static_cast<double>(count); }

}  // namespace

void Batcher::view_changed(const Result& result) {
  census_.view_changed(result);
  if (result.view.kind == View::Kind::kFolded && result.sent_tokens < kSmallestRefold)
    open_.erase(result.index);
}

Dossier* Batcher::dossier_of(const Result& result, const Moment& moment) {
  std::optional<Dossier>& dossier = open_[result.index];
  if (dossier) return &*dossier;
  std::optional<std::string> original;
  if (!result.arrival_hash.empty() && moment.original_of)
    original = moment.original_of(result.arrival_hash);
  if (result.has_marker && !original) {
    open_.erase(result.index);
    return nullptr;
  }
  return &dossier.emplace(result, std::move(original), census_.names());
}

std::vector<const Result*> Batcher::find_candidates(const Permits& permits) {
  for (; results_seen_ < transcript_.results().size(); ++results_seen_) {
    const Result& result = transcript_.results()[results_seen_];
    if (result.view.kind == View::Kind::kFolded ? result.sent_tokens >= kSmallestRefold
                                                : result.tokens >= kSmallestFold)
      open_[result.index];
  }
  std::vector<const Result*> candidates;
  for (const size_t index : open_ | std::views::keys | std::views::reverse) {
    if (permits.may_fold(transcript_.results()[index]))
      candidates.push_back(&transcript_.results()[index]);
  }
  return candidates;
}

// The surroundings of the file's latest edit, while that is recent.
std::optional<text::LineRange> Batcher::lines_being_edited(const Result& result) const {
  constexpr size_t kRecentSteps = 12;
  constexpr size_t kLinesAround = 6;
  constexpr size_t kShortestAnchor = 12;
  const Liveness::Activity activity = liveness_.activity_of(result);
  if (result.fate != Fate::kStale || result.has_marker || result.view.kind == View::Kind::kFolded ||
      transcript_.steps() - activity.last_edit > kRecentSteps) {
    return std::nullopt;
  }
  const Call& edit = transcript_.results()[activity.last_editor].call;
  const std::string_view quoted =
      text::is_blank(edit.replaced) && !edit.written.empty() ? edit.written[0] : edit.replaced;
  const std::string_view anchor =
      text::trim(text::trim_left(quoted).substr(0, text::trim_left(quoted).find('\n')));
  const text::Lines& lines = result.listing.document().lines();
  const size_t at =
      anchor.size() < kShortestAnchor ? std::string_view::npos : lines.text().find(anchor);
  if (at == std::string_view::npos) return std::nullopt;
  const size_t line = lines.line_at(at);
  return text::LineRange{line - std::min(line, kLinesAround),
                         std::min(lines.size(), line + 2 * kLinesAround)};
}

Batcher::Dependents Batcher::dependents_of(const Result& result, const std::set<size_t>& folded,
                                           const Permits& permits) const {
  Dependents dependents;
  if (const auto lines = lines_being_edited(result)) dependents.pinned.push_back(*lines);
  for (const size_t index : result.pointed_from) {
    if (folded.contains(index)) continue;
    const Result& dependent = transcript_.results()[index];
    for (const Pointer& pointer : dependent.view.pointers) {
      if (pointer.target != result.index || pointer.to_input) continue;
      if (permits.may_repair(dependent)) {
        dependents.repairable.push_back(&pointer);
      } else {
        dependents.pinned.push_back(
            {pointer.target_begin, pointer.target_begin + pointer.lines.size()});
      }
    }
  }
  return dependents;
}

// Leaves the census as it would be after the fold, if there is one.
std::optional<Batcher::Fold> Batcher::weigh(const Result& result, const Dependents& dependents,
                                            const Moment& moment, const Outlook& outlook) {
  const Dossier* dossier = dossier_of(result, moment);
  if (dossier == nullptr || (!dependents.pinned.empty() && !dossier->is_exact()))
    return std::nullopt;
  census_.count_copies(result.index, -1);
  const double cost_of_need =
      (moment.prices.has_cache() ? TUNE(CAUT, 3) : TUNE(CAUTU, 9)) * outlook.retrieval_cost();
  Fold fold{&result, dossier->choose(census_.names(), Odds(transcript_, liveness_, result),
                                     cost_of_need / outlook.token_value(), dependents.pinned)};
  fold.saved_tokens = real(result.sent_tokens) - real(fold.choice.tokens);
  for (const Pointer* pointer : dependents.repairable) {
    const text::LineRange lines{pointer->target_begin,
                                pointer->target_begin + pointer->lines.size()};
    bool stays = dossier->is_exact();
    for (size_t line = lines.begin; stays && line < lines.end; ++line)
      stays = fold.choice.kept[line];
    if (!stays)
      fold.saved_tokens -=
          real(text::estimate_tokens(result.listing.document().lines().slice(lines)));
  }
  fold.risk = fold.choice.expected_needs * outlook.retrieval_cost();
  // A result that is mostly pointers goes with its targets, or it would keep them all.
  const double frees =
      result.view.kind == View::Kind::kPointers ? real(result.tokens - result.sent_tokens) / 2 : 0;
  const double worth = fold.saved_tokens + frees - TUNE(LEAST, 50);
  if (worth * outlook.token_value() <=
          TUNE(CAUT2, 0.75) * fold.choice.expected_needs * cost_of_need ||
      fold.choice.tokens >= result.tokens) {
    census_.count_copies(result.index, 1);
    return std::nullopt;
  }
  census_.count_copies(fold.choice.kept_names, 1);
  return fold;
}

// Goes from the newest to the oldest, so that each result knows which of its pointers remain.
std::vector<Batcher::Fold> Batcher::weigh_all(const std::vector<const Result*>& candidates,
                                              const Moment& moment, const Outlook& outlook,
                                              const Permits& permits) {
  census_.catch_up();
  std::vector<Fold> folds;
  std::set<size_t> folded;
  for (const Result* result : candidates) {
    std::optional<Fold> fold =
        weigh(*result, dependents_of(*result, folded, permits), moment, outlook);
    if (!fold) continue;
    folded.insert(result->index);
    folds.push_back(std::move(*fold));
  }
  for (const Fold& fold : folds) {
    census_.count_copies(fold.choice.kept_names, -1);
    census_.count_copies(fold.result->index, 1);
  }
  return folds;
}

// A batch reaches back only as far as pays. Returns how many of the folds, newest first, it takes.
size_t Batcher::best_prefix(const std::vector<Fold>& folds, const Moment& moment,
                            const Outlook& outlook, double may_lose) const {
  const Prices& prices = moment.prices;
  size_t best = 0;
  double best_surplus = 0;
  double saved = 0;
  double risk = 0;
  double cached = 0;  // tokens between the start of the rewrite and the uncached end
  size_t start = outlook.first_uncached();
  for (size_t count = 1; count <= folds.size(); ++count) {
    saved += folds[count - 1].saved_tokens;
    risk += folds[count - 1].risk;
    for (const size_t to = outlook.rewrite_start(folds[count - 1].result->message); start > to;
         --start)
      cached += real(transcript_.weight(start - 1).tokens);
    const double outlay = (prices.write - prices.read) * cached - prices.write * saved;
    const double gain = saved * outlook.token_value() - TUNE(CAUT3, 2) * risk - outlay;
    // Waiting gathers a larger batch for the same rewrite, so one that barely pays is not taken.
    const double bar = outlook.window_is_filling() ? 0
                                                   : TUNE(BAR, 0.8) * (prices.write - prices.read) *
                                                             std::max(0.0, cached - saved) +
                                                         (cached > 0 ? TUNE(BAR0, 1500) : 0);
    const bool affordable = outlay + TUNE(RISKO, 0) * risk - saved * outlook.sure_token_value() <=
                                std::max(may_lose, 0.0) ||
                            outlook.window_is_filling();
    if (affordable && saved >= TUNE(MINB, 1000) && gain - bar > best_surplus) {
      best = count;
      best_surplus = gain - bar;
    }
  }
  return best;
}

std::vector<Change> Batcher::find_batch(const Moment& moment, const Outlook& outlook,
                                        const Permits& permits, double may_lose) {
  std::vector<const Result*> candidates = find_candidates(permits);
  // Weighing reads the text, so first see how far a batch could pay if nothing had to be kept.
  std::vector<Fold> at_best;
  at_best.reserve(candidates.size());
  for (const Result* result : candidates)
    at_best.push_back(
        {result,
         {},
         (result->view.kind == View::Kind::kFolded ? TUNE(OPT2, 0.4) : TUNE(OPT, 0.9)) *
             real(result->sent_tokens),
         0});
  candidates.resize(best_prefix(at_best, moment, outlook, may_lose));
  if (candidates.empty()) return {};

  std::vector<Fold> folds = weigh_all(candidates, moment, outlook, permits);
  folds.resize(best_prefix(folds, moment, outlook, may_lose));
  std::vector<Change> changes;
  changes.reserve(folds.size());
  for (const Fold& fold : folds) {
    changes.push_back({fold.result->index,
                       open_.at(fold.result->index)->write(fold.choice, settings_.marker_style),
                       outlook.window_is_filling() ? "folded because the context window was filling"
                       : outlook.first_uncached() == 0
                           ? "folded while nothing was cached"
                           : "folded in a batch that paid for its rewrite"});
  }
  return changes;
}

std::optional<Change> Batcher::fold_now(const Result& result, const Moment& moment) {
  census_.catch_up();
  Dossier* dossier = dossier_of(result, moment);
  if (dossier == nullptr) return std::nullopt;
  View view =
      dossier->write(dossier->choose(census_.names(), Odds(transcript_, liveness_, result), 0),
                     settings_.marker_style);
  if (text::estimate_tokens(view.text) >= result.tokens) return std::nullopt;
  return Change{result.index, std::move(view), "folded on request"};
}

}  // namespace ctxfold::history
