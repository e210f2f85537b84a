#include "history/batch.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "history/tune.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

#define kSmallestFold size_t(TUNE(SMALL, 150))

double real(size_t count) { return static_cast<double>(count); }

}  // namespace

void Batcher::count_copies(size_t result, int sign) {
  for (const Names::Id id : sent_names_[result]) names_[id].copies += sign;
}

void Batcher::view_changed(const Result& result) {
  if (result.view.kind == View::Kind::kFolded) open_.erase(result.index);
  if (result.index >= sent_names_.size()) return;
  count_copies(result.index, -1);
  sent_names_[result.index].clear();
  if (!result.part.cleared) names_.find(result.sent(), sent_names_[result.index]);
  count_copies(result.index, 1);
}

void Batcher::count_names() {
  std::vector<Names::Id> found;
  const auto mark = [&](std::string_view text, bool Names::Name::* flag) {
    found.clear();
    names_.find(text, found);
    for (const Names::Id id : found) names_[id].said = names_[id].*flag = true;
  };
  for (; messages_counted_ < transcript_.messages().size(); ++messages_counted_) {
    for (const Part& part : transcript_.messages()[messages_counted_].parts) {
      if (part.type == Part::Type::kText) mark(part.text, &Names::Name::discussed);
    }
  }
  while (sent_names_.size() < transcript_.results().size()) {
    const Result& result = transcript_.results()[sent_names_.size()];
    const Call& call = result.call;
    const bool searches = call.searches || call.action == Action::kSearch;
    mark(call.plans, &Names::Name::discussed);
    mark(call.command.empty() ? call.words : call.command,
         searches ? &Names::Name::searched : &Names::Name::said);
    for (const std::string& text : call.written) mark(text, &Names::Name::said);
    names_.find(result.part.text, sent_names_.emplace_back());
    for (const Names::Id id : sent_names_.back()) ++names_[id].mentions;
    count_copies(result.index, 1);
    if (result.view.kind != View::Kind::kOriginal || result.part.cleared) view_changed(result);
  }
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
  return &dossier.emplace(result, std::move(original), names_);
}

Dossier::Terms Batcher::terms_for(const Result& result, const Outlook& outlook) const {
  const Liveness::Activity activity = liveness_.activity_of(result);
  double chance = TUNE(P0, 0.001) * std::pow(30 / real(transcript_.steps() + 10), TUNE(PT, 0.7));
  chance *= std::pow(10 / real(transcript_.age(result) + 3), TUNE(PA, 0.3));
  if (!result.call.reads.empty()) chance *= activity.edited ? TUNE(PED, 1) : TUNE(PFILE, 2);
  if (result.call.action == Action::kReport) chance *= TUNE(PREP, 1);
  if (liveness_.edits() == 0) chance *= TUNE(PNOED, 1.5);
  return {.chance_of_name = chance,
          .chance_of_edit = chance_of_edit(result),
          .tokens_per_need = TUNE(CAUT, 2) * outlook.retrieval_cost() / outlook.token_value(),
          .with_outline = result.fate != Fate::kSuperseded};
}

double Batcher::chance_of_edit(const Result& result) const {
  if (result.fate == Fate::kSuperseded) return 0;
  const Liveness::Activity activity = liveness_.activity_of(result);
  return TUNE(E0, 0.006) * (liveness_.edits() == 0 ? TUNE(ENOED, 1.5) : 1) *
         (activity.edited ? TUNE(EED, 0.4) : 1) *
         std::pow(10 / real(transcript_.age(result) + 3), TUNE(EA, 0.5)) *
         std::pow(30 / real(transcript_.steps() + 10), TUNE(ET, 0.5));
}

std::vector<const Result*> Batcher::find_candidates(const Permits& permits) {
  for (; results_seen_ < transcript_.results().size(); ++results_seen_) {
    const Result& result = transcript_.results()[results_seen_];
    if (result.tokens >= kSmallestFold && result.view.kind != View::Kind::kFolded)
      open_[result.index];
  }
  std::vector<const Result*> candidates;
  for (const size_t index : open_ | std::views::keys | std::views::reverse) {
    if (permits.may_fold(transcript_.results()[index]))
      candidates.push_back(&transcript_.results()[index]);
  }
  return candidates;
}

// Goes from the newest to the oldest, so that each result knows which of its pointers remain.
std::vector<Batcher::Fold> Batcher::weigh(const std::vector<const Result*>& candidates,
                                          const Moment& moment, const Outlook& outlook,
                                          const Permits& permits) {
  count_names();
  std::vector<Fold> folds;
  std::set<size_t> folded;
  for (const Result* result : candidates) {
    double restored = 0;
    for (const size_t index : result->pointed_from) {
      const Result& dependent = transcript_.results()[index];
      if (folded.contains(index)) continue;
      if (!permits.may_repair(dependent)) restored = HUGE_VAL;
      for (const Pointer& pointer : dependent.view.pointers) {
        if (pointer.target == result->index && !pointer.to_input)
          restored += real(
              text::estimate_tokens(dependent.listing.document().lines().slice(pointer.lines)));
      }
    }
    const bool worth_a_look = real(result->sent_tokens) - restored >= kSmallestFold ||
                              (restored == 0 && result->view.kind == View::Kind::kPointers);
    Dossier* dossier = worth_a_look ? dossier_of(*result, moment) : nullptr;
    if (dossier == nullptr) continue;
    count_copies(result->index, -1);
    Dossier::Choice choice = dossier->choose(names_, terms_for(*result, outlook));
    const double saved = real(result->sent_tokens) - real(choice.tokens) - restored;
    const double risk = choice.chance_of_need * outlook.retrieval_cost();
    // A result that is mostly pointers goes with its targets, or it would keep them all.
    const double frees = result->view.kind == View::Kind::kPointers
                             ? TUNE(FREES, 0.5) * real(result->tokens - result->sent_tokens)
                             : 0;
    if ((saved + frees) * outlook.token_value() <= TUNE(CAUT2, 1.5) * risk ||
        choice.tokens >= result->tokens) {
      count_copies(result->index, 1);
      continue;
    }
    for (const Names::Id id : choice.kept_names) ++names_[id].copies;
    folded.insert(result->index);
    folds.push_back({result, std::move(choice), saved, risk});
  }
  for (const Fold& fold : folds) {
    for (const Names::Id id : fold.choice.kept_names) --names_[id].copies;
    count_copies(fold.result->index, 1);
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
    const double gain = saved * outlook.token_value() - TUNE(CAUT3, 1) * risk - outlay;
    // Waiting gathers a larger batch for the same rewrite, so one that barely pays is not taken.
    const double bar = outlook.window_is_filling() ? 0
                                                   : TUNE(BAR, 0.8) * (prices.write - prices.read) *
                                                             std::max(0.0, cached - saved) +
                                                         (cached > 0 ? TUNE(BAR0, 3000) : 0);
    const bool affordable =
        outlay - saved * outlook.sure_token_value() <= may_lose || outlook.window_is_filling();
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
    at_best.push_back({result, {}, TUNE(OPT, 0.85) * real(result->sent_tokens), 0});
  candidates.resize(best_prefix(at_best, moment, outlook, may_lose));
  if (candidates.empty()) return {};

  std::vector<Fold> folds = weigh(candidates, moment, outlook, permits);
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

std::optional<Change> Batcher::fold_now(const Result& result, const Moment& moment,
                                        const Outlook& outlook) {
  count_names();
  Dossier* dossier = dossier_of(result, moment);
  if (dossier == nullptr) return std::nullopt;
  Dossier::Terms terms = terms_for(result, outlook);
  terms.tokens_per_need = 0;
  View view = dossier->write(dossier->choose(names_, terms), settings_.marker_style);
  if (text::estimate_tokens(view.text) >= result.tokens) return std::nullopt;
  return Change{result.index, std::move(view), "folded on request"};
}

}  // namespace ctxfold::history
