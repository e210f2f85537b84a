#include "history/residue/residue.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "fold/log/line_kind.h"
#include "history/view_writer.h"
#include "text/digest.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::history {
namespace {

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

FoldableResult::FoldableResult(const Result& result, std::optional<std::string> original,
                               Names& names, const Settings& settings)
    : result_(result),
      settings_(settings),
      original_(original ? std::make_unique<const std::string>(std::move(*original)) : nullptr),
      document_(document_of(result, original_.get())),
      is_exact_(document_.text().data() == result.part.text.data()),
      thins_numbers_(is_exact_ && may_thin_numbers(result, settings)),
      layout_(find_layout(result, document_)) {
  find_names(names);
  const auto content = [&](size_t line) {
    return is_exact_ ? result.listing.content(line) : document_[line];
  };
  for (const Passage& passage : layout_.passages) {
    text::LineRange lines = passage.lines;
    while (!lines.empty() && text::is_blank(content(lines.end - 1))) --lines.end;
    if (lines.empty()) continue;
    const bool opens_file = layout_.is_file && result.call.reads[0].first == 1 && units_.size() < 2;
    units_.push_back({lines, tokens_of(lines), true, opens_file});
    for (size_t line = lines.begin; line < lines.end; ++line)
      units_.back().digest = text::quick_hash(content(line), units_.back().digest);
    names.find(passage.declared_name, units_.back().declared);
  }
  for (const size_t line : layout_.outline)
    units_.push_back({{line, line + 1}, tokens_of({line, line + 1})});
}

size_t FoldableResult::tokens_of(text::LineRange lines) const {
  return is_exact_ ? tokens_sent_for(result_, lines, thins_numbers_)
                   : text::estimate_tokens(document_.lines().slice(lines));
}

void FoldableResult::find_names(Names& names) {
  // What the view on arrival left out has not been missed so far.
  std::vector<Names::Id> found;
  if (original_) names.find(result_.part.text, found);
  const boost::unordered_flat_set<Names::Id> was_shown(found.begin(), found.end());
  boost::unordered_flat_map<Names::Id, uint32_t> places;
  first_place_.push_back(0);
  for (size_t line = 0; line < document_.size(); ++line) {
    found.clear();
    names.find(document_[line], found);
    for (const Names::Id id : found) {
      if (original_ && !was_shown.contains(id)) continue;
      const auto [place, is_new] = places.try_emplace(id, static_cast<uint32_t>(names_.size()));
      if (is_new) names_.push_back(id);
      places_.push_back(place->second);
    }
    first_place_.push_back(static_cast<uint32_t>(places_.size()));
  }
}

void FoldableResult::declare(Names& names) const {
  for (const Unit& unit : units_) {
    for (const Names::Id id : unit.declared) names[id].declared = true;
  }
}

// A reader would otherwise take the errors that are shown for all of them.
std::string_view FoldableResult::note_on_gap(text::LineRange lines) const {
  for (size_t line = lines.begin; layout_.reports_failure && line < lines.end; ++line) {
    if (fold::classify_line(document_[line]).severity == fold::Severity::kError)
      return "with errors";
  }
  return "";
}

View FoldableResult::write(const std::vector<bool>& kept) const {
  constexpr size_t kGapBytes = 40;
  View view{.kind = View::Kind::kFolded,
            .first_number = is_exact_ ? result_.listing.first_number() : 1,
            .kept_exactly = is_exact_};
  ViewWriter writer(result_, document_, thins_numbers_);
  size_t written = 0;
  const auto keep_until = [&](size_t end) {
    writer.keep(end);
    if (written < end) view.kept.push_back({written, end});
  };
  for (text::LineRange gap; gap.end < kept.size(); gap.begin = ++gap.end) {
    while (gap.end < kept.size() && !kept[gap.end]) ++gap.end;
    // Kept lines run on through any gap that would be no longer than its mark.
    if (document_.lines().slice(gap).size() <= kGapBytes) continue;
    keep_until(gap.begin);
    writer.gap(gap.end, std::string(note_on_gap(gap)));
    written = gap.end;
  }
  keep_until(kept.size());
  // An original that came from the host's saved file lacks the remark that follows its marker.
  const std::string_view arrived = result_.listing.document().text();
  if (const auto marker = original_ ? fold::find_marker(arrived) : std::nullopt) {
    const size_t end = std::min(arrived.find('\n', marker->offset), arrived.size());
    const std::string_view said = text::trim(arrived.substr(end));
    if (!text::contains(*original_, said)) writer.add_line(said);
  }
  return writer.finish(std::move(view), settings_.marker_style,
                       text::concat(result_.call.reads.empty() ? "result" : "read", " folded, ",
                                    say_fate(result_.fate)));
}

}  // namespace ctxfold::history
