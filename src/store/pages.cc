#include "store/pages.h"

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::store {
namespace {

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

}  // namespace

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

}  // namespace ctxfold::store
