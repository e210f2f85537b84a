#include "store/retrieval.h"

#include <algorithm>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

constexpr size_t kDefaultMaxChars = 12'000;

// Whole lines, unless one alone is longer than a page.
std::string_view first_page(std::string_view rest) {
  const std::string_view most = text::first_bytes(rest, kPageBytes);
  size_t end = 0;
  for (size_t lines = 0; lines < kPageLines; ++lines) {
    const size_t newline = most.find('\n', end);
    if (newline == std::string_view::npos)
      return end == 0 || most.size() == rest.size() ? most : most.substr(0, end);
    end = newline + 1;
  }
  return most.substr(0, end);
}

// All of `original` if it fits one reply. Otherwise one page of it, counted from 1: the exact
// bytes, a newline, and a last line that names the next page.
std::string read_page(std::string_view original, size_t page) {
  std::string_view wanted;
  size_t pages = 0;
  for (std::string_view rest = original; pages == 0 || !rest.empty();) {
    const std::string_view next = first_page(rest);
    if (++pages == page) wanted = next;
    rest.remove_prefix(next.size());
  }
  if (page > pages)
    return text::concat("[There is no page ", page, "; the original has ",
                        text::counted(pages, "page"), ".]");
  if (pages == 1) return std::string(original);
  const std::string next =
      page < pages ? text::concat("next: mode=\"full\", page=", page + 1) : "the end";
  return text::concat(wanted, "\n[page ", page, " of ", pages, "; ", next, ']');
}

std::string read_full(const Retrieval& request, std::string_view original,
                      std::optional<size_t> max_chars) {
  constexpr std::string_view kCutNote =
      "\n[Cut at maxChars. Without it, mode=\"full\" gives everything.]";
  std::string text = request.paged || request.page
                         ? read_page(original, std::max<size_t>(request.page.value_or(1), 1))
                         : std::string(original);
  if (!max_chars || text::count_characters(text) <= *max_chars) return text;
  const std::string_view note = *max_chars > 2 * kCutNote.size() ? kCutNote : "";
  return text::concat(text::first_characters(text, *max_chars - note.size()), note);
}

}  // namespace

std::string retrieval_mode(const Retrieval& request, const Entry& entry) {
  std::string mode = text::lowercase(text::trim(request.mode));
  if (text::is_one_of(mode, "summary query range head tail full")) return mode;
  if (!mode.empty()) {
    throw Error(text::concat("mode must be one of summary, query, range, head, tail, full, not \"",
                             text::abbreviate(mode, 40), '"'));
  }
  if (!text::is_blank(request.query)) return "query";
  if (request.start_line || request.end_line) return "range";
  if (request.page) return "full";
  if (request.lines) return entry.default_mode == "tail" ? "tail" : "head";
  return entry.default_mode.empty() ? "summary" : entry.default_mode;
}

std::string read_part(const Retrieval& request, const Entry& entry, std::string_view original) {
  const std::string mode = retrieval_mode(request, entry);
  std::optional<size_t> max_chars = request.max_chars;
  // A rule's limit never stands between an explicit request and the exact original.
  const bool asked_for_all = mode == "full" && (!request.mode.empty() || request.page);
  if (!max_chars && entry.max_chars > 0 && !asked_for_all) max_chars = entry.max_chars;
  if (mode == "full" || original.empty()) return read_full(request, original, max_chars);

  // A gap's range should come back in one turn, so an explicit range is bounded by the hosts alone.
  const size_t bound =
      max_chars.value_or(mode == "range" && request.end_line ? SIZE_MAX : kDefaultMaxChars);
  return read_excerpt(mode, request, entry, original, bound);
}

}  // namespace ctxfold::store
