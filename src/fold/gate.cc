#include "fold/gate.h"

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMarkerBytes = 100;
constexpr size_t kFewestLosslessTokens = 25;
constexpr double kLeastLosslessShare = 0.04;
// A retrieval costs a turn: the cached context again (some 4,000 token prices) and what it returns.
// Saved tokens are worth about four prices each over a conversation, so 400 of them cover a
// retrieval after one fold in four.
constexpr size_t kFewestLossyTokens = 400;
constexpr double kLeastLossyShare = 0.2;

// The longest stretch of `output` from byte `from` on with which `shown` starts. Hosts keep a start
// and an end, and so does a host that cuts a second time.
std::string_view find_stretch(std::string_view output, size_t from, std::string_view shown) {
  constexpr size_t kProbeBytes = 120;
  constexpr size_t kReach = 160'000;
  std::string_view longest;
  for (const size_t start :
       {output.size() - std::min(output.size(), shown.size() + kProbeBytes), from}) {
    std::string_view rest = output.substr(std::max(start, from));
    const size_t at = rest.substr(0, kReach).find(shown.substr(0, kProbeBytes));
    if (at == std::string_view::npos) continue;
    rest.remove_prefix(at);
    rest = {rest.begin(), std::ranges::mismatch(rest, shown).in1};
    if (rest.size() > longest.size()) longest = rest;
  }
  return longest;
}

// The lines of `output` that the host's cut of it shows, whole or in part, in order.
std::vector<text::LineRange> find_host_lines(const Document& document, std::string_view output,
                                             std::string_view host_text) {
  constexpr size_t kMostLinesOfTheHost = 40;
  std::vector<std::string_view> stretches;
  size_t from = 0;
  size_t misses = 0;
  for (std::string_view shown = host_text; !shown.empty() && misses < kMostLinesOfTheHost;) {
    if (const std::string_view found = find_stretch(output, from, shown); !found.empty()) {
      stretches.push_back(found);
      from = static_cast<size_t>(found.data() - output.data()) + found.size();
      shown.remove_prefix(found.size());
    } else {
      shown.remove_prefix(std::min(shown.find('\n'), shown.size() - 1) + 1);
      ++misses;
    }
  }
  // A host that rewrites what it shows, as by taking out colours, may have shown either end.
  if (stretches.empty() || misses == kMostLinesOfTheHost) {
    const size_t bytes = std::min(host_text.size(), output.size());
    stretches = {output.substr(0, bytes), output.substr(output.size() - bytes)};
  }
  // The line view of JSON has the bytes of its original, with line breaks added.
  const bool is_line_view = document.size() > text::count_lines(output);
  size_t counted = is_line_view ? output.find_first_of("[{") : 0;
  size_t line = 0;
  const auto line_at = [&](const char* byte) {
    const auto offset = std::max(counted, static_cast<size_t>(byte - output.data()));
    if (is_line_view) {
      while (line + 1 < document.size() && counted + document[line].size() <= offset)
        counted += document[line++].size();
    } else {
      line += text::count_lines(output.substr(counted, offset - counted + 1)) - 1;
      counted = offset;
    }
    return std::min(line, document.size() - 1);
  };
  std::vector<text::LineRange> lines;
  for (std::string_view stretch : stretches) {
    while (stretch.starts_with('\n')) stretch.remove_prefix(1);
    if (!stretch.empty()) lines.push_back({line_at(stretch.data()), line_at(&stretch.back()) + 1});
  }
  return lines;
}

}  // namespace

void describe_cut(const Document& document, std::string_view output, Request& request) {
  request.host_lines = {{0, document.size()}};
  if (!request.host_text || document.size() == 0) return;
  constexpr size_t kLargestPreview = 4'000;  // bytes
  constexpr size_t kLastLines = 3;
  request.host_lines = find_host_lines(document, output, *request.host_text);
  const bool shows_end =
      !request.host_lines.empty() && request.host_lines.back().end + kLastLines > document.size();
  request.cut_costs_a_turn =
      (request.failed && !shows_end) ||
      request.host_text->size() < std::min(kLargestPreview, output.size() / 4);
}

std::vector<text::LineRange> host_lines_in(const Document& document, const Request& request) {
  const size_t first = document.number(0) - 1;
  const auto own = [&](size_t line) {
    return std::clamp(line, first, first + document.size()) - first;
  };
  std::vector<text::LineRange> ranges = request.host_lines;
  for (text::LineRange& lines : ranges) lines = {own(lines.begin), own(lines.end)};
  return ranges;
}

bool may_drop_lines(const Content& content, const Request& request) {
  return request.folds_answers() || content.is_capped() ||
         (request.purpose != calls::Purpose::kAnswer && content.is_noise());
}

bool keeps_the_floor(const Document& document, const Content& content, const Draft& draft,
                     const Request& request) {
  if (draft.position() != document.size()) return false;
  if (request.folds_answers() || content.is_capped()) return true;
  const std::vector<text::LineRange> shown = host_lines_in(document, request);
  const auto loses_a_line = [&](text::LineRange hidden, const std::vector<bool>& routine) {
    for (const text::LineRange lines : shown) {
      for (size_t line = std::max(hidden.begin, lines.begin);
           line < std::min(hidden.end, lines.end); ++line) {
        if ((line >= routine.size() || !routine[line]) && !text::is_blank(document[line]))
          return true;
      }
    }
    return false;
  };
  return std::ranges::none_of(draft.omitted, [&](auto lines) { return loses_a_line(lines, {}); }) &&
         std::ranges::none_of(draft.pieces(), [&](const Piece& piece) {
           return (piece.kind == Piece::Kind::kGap || piece.kind == Piece::Kind::kClipped) &&
                  loses_a_line(piece.lines, draft.routine);
         });
}

bool saves_enough(const Gate& gate, size_t before, size_t after, bool lossy) {
  if (after >= before) return false;
  if (gate.any_saving) return true;
  const size_t saved = before - after;
  const double share = static_cast<double>(saved) / static_cast<double>(before);
  return lossy ? saved >= kFewestLossyTokens && share >= kLeastLossyShare
               : saved >= kFewestLosslessTokens && share >= kLeastLosslessShare;
}

bool beats_cut(const Gate& gate, const Request& request, size_t tokens) {
  constexpr size_t kTokensWorthATurn = 1'000;
  if (!gate.host_tokens) return false;
  if (request.cut_costs_a_turn) return tokens <= *gate.host_tokens + kTokensWorthATurn;
  return tokens < *gate.host_tokens;
}

size_t fewest_bytes_worth_folding(bool any_saving) {
  constexpr size_t kSmallestOutput = 600;
  return any_saving ? kMarkerBytes : kSmallestOutput;
}

}  // namespace ctxfold::fold
