#include "fold/marker.h"

#include "text/digest.h"
#include "text/sections.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// The host's remarks follow a marker: an exit status, a closing tag, or a few lines of advice.
constexpr size_t kBytesSearched = 5'000;
constexpr size_t kMostLinesAfterMarker = 12;

// Engaged for a marker; empty unless it is ctxfold's.
std::optional<std::string_view> marker_hash(std::string_view line) {
  if (!text::consume(line, "# ")) text::consume(line, "// ");
  if (!line.starts_with('[') || !line.ends_with(']')) return std::nullopt;
  if (line.starts_with("[headroom: ") && text::contains(line, "id=\"hr:")) return "";
  line.remove_suffix(1);
  if (line.size() < text::kDigestLength) return std::nullopt;
  const std::string_view hash = line.substr(line.size() - text::kDigestLength);
  line.remove_suffix(hash.size());
  if (!text::is_digest(hash) || !line.ends_with("hash=")) return std::nullopt;
  if (line.starts_with("[ctxfold")) return hash;
  return text::contains(line, "Retrieve ") ? std::optional<std::string_view>("") : std::nullopt;
}

}  // namespace

std::string write_marker(std::string_view summary, std::string_view hash, MarkerStyle style,
                         bool was_cut) {
  if (style == MarkerStyle::kCompact) return text::concat("[ctxfold hash=", hash, ']');
  const std::string_view offer =
      was_cut ? ". All but the part that was truncated is at" : ". Retrieve more:";
  return text::concat("[ctxfold: ", summary, offer, " hash=", hash, ']');
}

std::optional<Marker> find_marker(std::string_view text) {
  text = text.substr(0, text::find_appended_instructions(text));
  const size_t window = text.size() - std::min(text.size(), kBytesSearched);
  for (size_t lines = 0; lines <= kMostLinesAfterMarker; ++lines) {
    text = text::trim_right(text);
    if (text.size() <= window) break;
    const size_t newline = text.substr(window).rfind('\n');
    if (newline == std::string_view::npos && window > 0) break;
    const size_t offset = newline == std::string_view::npos ? 0 : window + newline + 1;
    if (const auto hash = marker_hash(text.substr(offset))) return Marker{*hash, offset};
    text = text.substr(0, offset);
  }
  return std::nullopt;
}

}  // namespace ctxfold::fold
