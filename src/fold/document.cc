#include "fold/document.h"

#include "calls/remarks.h"
#include "hosts/host.h"
#include "text/json_tree.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

// How many CRs end each line of the output itself, going by the first hunk header of a patch.
std::optional<size_t> returns_around_patch(std::string_view text) {
  const size_t header = text.find("@@ -");
  if (header == std::string_view::npos) return std::nullopt;
  const std::string_view line = text.substr(0, text.find('\n', header));
  return line.size() - line.find_last_not_of('\r') - 1;
}

bool has_bare_return(std::string_view text) {
  for (size_t at = 0; (at = text.find('\r', at)) != std::string_view::npos; ++at) {
    if (at + 1 < text.size() && text[at + 1] != '\r' && text[at + 1] != '\n') return true;
  }
  return false;
}

}  // namespace

Document::Document(std::string_view original) {
  const std::string_view body = text::without_bom(original);
  std::optional<std::string> resolved = text::json_line_view(original);
  const bool has_returns = text::contains(body, "\r");
  was_drawn_ = text::contains(body, "\x1b") || (has_returns && has_bare_return(body));
  if (!resolved)
    resolved =
        text::resolve_terminal(body, has_returns ? returns_around_patch(body) : std::nullopt);
  if (!resolved) {
    resolved = text::without_joined_frames(body);
    was_drawn_ = was_drawn_ || resolved;
  }
  if (resolved) resolved_ = std::make_shared<const std::string>(std::move(*resolved));
  lines_ = text::Lines(resolved_ ? *resolved_ : body);
}

Document Document::section(text::LineRange range) const {
  Document part(lines_.slice(range), first_number_ + static_cast<int64_t>(range.begin));
  part.resolved_ = resolved_;
  return part;
}

const HostRemarks& Document::host_remarks() const {
  constexpr size_t kLinesAtEachEnd = 16;
  constexpr size_t kMostCuts = 4;
  if (remarks_) return *remarks_;
  HostRemarks& found = remarks_.emplace();
  size_t cuts = 0;
  const auto search = [&](text::LineRange range) {
    for (const calls::Remark& remark : calls::find_remarks(text::Lines(lines_.slice(range)))) {
      const size_t begin = range.begin + remark.lines.begin;
      // Away from the ends a host only notes its cut, and the rest are the output's own words.
      const bool at_end = begin < kLinesAtEachEnd || begin + kLinesAtEachEnd >= size();
      if (!at_end && (!remark.says_cut || ++cuts > kMostCuts)) continue;
      for (size_t i = 0; i < remark.lines.size(); ++i) found.lines.push_back(begin + i);
      found.tell_of_a_cut = found.tell_of_a_cut || remark.says_cut;
    }
  };
  if (text().size() <= 4 * hosts::kUsualCut.bytes || size() <= 2 * kLinesAtEachEnd) {
    search({0, size()});
  } else {  // no host has cut this
    search({0, kLinesAtEachEnd});
    search({size() - kLinesAtEachEnd, size()});
  }
  return found;
}

}  // namespace ctxfold::fold
