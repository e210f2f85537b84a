#include "fold/pipeline.h"

#include <algorithm>
#include <array>
#include <exception>

#include "fold/budget.h"
#include "fold/draft.h"
#include "text/json_tree.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostLines = 1'990;  // the host would cut a longer view
constexpr std::string_view kTypicalHash = "c49761307582405831962094";

// Each line and each JSON value takes some tens of bytes to index, so millions of tiny ones would
// take many times the memory of the output itself.
bool has_too_many_lines(std::string_view output, size_t lines) {
  constexpr size_t kBytesPerLine = 64;
  return !fits_in_memory(lines, kBytesPerLine, output.size());
}

bool has_too_many_values(std::string_view output) {
  const size_t most = text::JsonTree::most_values_in(output.size());
  if (output.size() <= most || !starts_like_json(text::without_bom(output))) return false;
  const auto opens_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
  return static_cast<size_t>(std::ranges::count_if(output, opens_value)) > most;
}

// UTF-16 and binary data are full of zero bytes. Nothing could be found in them once folded.
bool is_text(std::string_view output) {
  const std::string_view start = output.substr(0, 4096);
  return !start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF") &&
         static_cast<size_t>(std::ranges::count(start, '\0')) <= start.size() / 8;
}

// Picks the best view that the gate allows for one recognised document.
class ViewChooser {
 public:
  ViewChooser(std::string_view strategy, std::string_view original, std::string_view instructions,
              const Document& document, const Request& request, const Gate& gate)
      : document_(document), request_(request), gate_(gate) {
    best_ = {.reason = "small_saving",
             .strategy = strategy,
             .was_cut = document.host_remarks().tell_of_a_cut,
             .instructions = std::string(instructions)};
    best_.tokens_before = gate.host_tokens ? *gate.host_tokens : text::estimate_tokens(original);
    best_.tokens_after = best_.tokens_before;
  }

  Outcome run(Content& content) && {
    const bool may_drop = may_drop_lines(content, request_);
    if (gate_.allow_lossless) consider(content, content.lossless(), false);
    if (!may_drop && (best_.folded() || !request_.is_cut())) {
      if (best_.reason == "small_saving") best_.reason = "answer";
    } else if (gate_.allow_lossy) {
      std::optional<Draft> draft = content.lossy();
      for (const size_t line : document_.host_remarks().lines) {
        if (draft) draft->reveal(line);
      }
      consider(content, draft, true);
    }
    return std::move(best_);
  }

 private:
  void consider(Content& content, const std::optional<Draft>& draft, bool lossy) {
    if (!draft) return;
    if (!keeps_the_floor(document_, content, *draft, request_)) return refuse();
    if (least_bytes(*draft) > gate_.max_view_bytes) return;
    Outcome candidate = best_;
    candidate.reason = "folded";
    candidate.lossy = lossy;
    candidate.trace = draft->trace;
    candidate.summary = lossy ? text::concat(candidate.strategy, " of ",
                                             text::counted(document_.size(), "line"), ", folded")
                        : candidate.was_cut ? "re-encoded"
                                            : "nothing hidden";
    const std::string rendered = render(document_, *draft);
    candidate.body = rendered + draft->marker_comment;
    const std::string view = candidate.view(kTypicalHash);
    candidate.tokens_after = text::estimate_tokens(view);
    if (view.size() > gate_.max_view_bytes || text::count_lines(view) > kMostLines) return;
    // A lossy view has to beat the lossless one by as much as it would have to beat the original.
    const bool is_worth_it =
        (!best_.folded() && beats_cut(gate_, request_, candidate.tokens_after)) ||
        saves_enough(gate_, best_.tokens_after, candidate.tokens_after, lossy);
    if (!is_worth_it) return;
    if (!(lossy ? content.well_formed(rendered) : content.round_trips(rendered))) return refuse();
    best_ = std::move(candidate);
  }

  // Spares rendering a view that cannot fit.
  size_t least_bytes(const Draft& draft) const {
    size_t bytes = 0;
    for (const Piece& piece : draft.pieces()) {
      bytes += piece.text.size();
      if (piece.kind != Piece::Kind::kKept) continue;
      const size_t whole = document_.lines().slice(piece.lines).size();
      bytes += whole - std::min(whole, piece.skip * piece.lines.size());
    }
    return bytes;
  }

  void refuse() {
    if (!best_.folded()) best_.reason = "unsafe_view";
  }

  const Document& document_;
  const Request& request_;
  const Gate& gate_;
  Outcome best_;
};

}  // namespace

std::string Outcome::view(std::string_view hash, MarkerStyle style) const {
  return text::concat(body, write_marker(summary, hash, style, was_cut),
                      instructions.empty() ? "" : "\n\n", instructions);
}

bool Pipeline::is_resting(std::string_view strategy, Time now) {
  constexpr int kMostFailures = 3;
  const std::scoped_lock lock(mutex_);
  const Failures& failures = failures_[strategy];
  return failures.in_a_row >= kMostFailures && now < failures.last + std::chrono::minutes(1);
}

void Pipeline::record(std::string_view strategy, bool threw, Time now) {
  const std::scoped_lock lock(mutex_);
  failures_[strategy] = threw ? Failures{failures_[strategy].in_a_row + 1, now} : Failures{};
}

Outcome Pipeline::fold(std::string_view original, Request request, const Gate& gate, Time now) {
  if (!is_text(original)) return {.reason = "unknown_content"};
  const size_t end = text::find_appended_instructions(original);
  const std::string_view output = original.substr(0, end);
  const size_t lines = text::count_lines(output);
  // Its records would be taken for frames of progress.
  if (lines == 1 && text::contains(text::trim_right(output), "\r") &&
      !text::contains(output, "\x1b"))
    return {.reason = "unknown_content"};
  if (has_too_many_lines(output, lines) || has_too_many_values(output))
    return {.reason = "too_dense"};
  const Document document(output);
  if (has_too_many_lines(output, document.size())) return {.reason = "too_dense"};
  std::string cut_text;
  if (!request.is_cut() &&
      (output.size() > request.host_cut.bytes || lines > request.host_cut.lines))
    request.host_text = cut_text = request.host_cut.shown(output);
  describe_cut(document, output, request);
  for (const Strategy& strategy : strategies_) {
    if (document.size() == 0 || (gate.data_only && !strategy.may_be_data)) continue;
    try {
      const std::unique_ptr<Content> content = strategy.recognise(document, request);
      if (!content) continue;
      if (gate.data_only && !content->is_data())
        return {.reason = "exact_read", .strategy = strategy.name};
      if (is_resting(strategy.name, now))
        return {.reason = "circuit_open", .strategy = strategy.name};
      Outcome outcome =
          ViewChooser(strategy.name, original, original.substr(end), document, request, gate)
              .run(*content);
      record(strategy.name, false, now);
      return outcome;
    } catch (const std::exception&) {
      record(strategy.name, true, now);
      return {.reason = "strategy_error", .strategy = strategy.name};
    }
  }
  return {.reason = gate.data_only ? "exact_read" : "unknown_content"};
}

std::span<const Strategy> strategies() {
  static constexpr std::array kStrategies{
      Strategy{"json", recognise_json},
      Strategy{"ndjson", recognise_ndjson},
      Strategy{"html", recognise_html},
      Strategy{"diff", recognise_diff},
      Strategy{"code", recognise_code, false},
      Strategy{"table", recognise_table},
      Strategy{"log", recognise_log_of_tasks},  // whose names would pass for the paths of matches
      Strategy{"search", recognise_search},
      Strategy{"mixed", recognise_mixed},
      Strategy{"log", recognise_log},
      Strategy{"text", recognise_prose, false},
      Strategy{"listing", recognise_listing, false},
  };
  return kStrategies;
}

}  // namespace ctxfold::fold
