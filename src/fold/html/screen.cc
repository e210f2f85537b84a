#include "fold/html/screen.h"

#include <algorithm>
#include <unordered_map>

#include "text/phrases.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostOpenElements = 400;
constexpr size_t kMostAttributes = 200;

enum class Handling {
  kDropContent,
  kDropTag,  // the parser's insertion modes for these have faults, and the content reads well alone
  kUnnested,  // needs no end tag
};

const Handling* handling_of(std::string_view name) {
  static const text::WordTable<Handling> table{
      {Handling::kDropContent, "script style svg select template noscript iframe textarea"},
      {Handling::kDropTag, "frameset frame isindex"},
      {Handling::kUnnested,
       "area base br col embed hr img input link meta param source track wbr p li dt dd td th tr "
       "thead tbody tfoot colgroup option"}};
  return table.find(name);
}

struct Tag {
  std::string_view name;
  size_t length = 0;
  size_t attributes = 0;
};

// Reads the tag whose name starts at `at`.
Tag read_tag(std::string_view text, size_t at) {
  const size_t name_end = std::min(text.find_first_of(" \t\n\f/>", at), text.size());
  Tag tag{.name = text.substr(at, name_end - at)};
  char previous = ' ';
  for (at = name_end; at < text.size() && text[at] != '>'; ++at) {
    const char c = text[at];
    if (previous == '=' && (c == '"' || c == '\'')) {
      at = std::min(text.find(c, at + 1), text.size() - 1);
      ++tag.attributes;
    } else if (!text::is_space(c) && (text::is_space(text[at - 1]) || previous == '/')) {
      ++tag.attributes;
    }
    if (!text::is_space(c)) previous = c;
  }
  tag.length = std::min(at + 1, text.size());
  return tag;
}

// Whether the conversion reads the attribute whose name ends `before`.
bool is_read(std::string_view before, std::string_view tag) {
  const size_t space = before.find_last_of(" \t\n");
  const std::string_view name = before.substr(space + 1);
  if (space == std::string_view::npos || name.empty() || text::contains(name, "=")) return true;
  static const text::WordTable<bool> read{{true,
                                           "href alt id role colspan rowspan start type title "
                                           "aria-label aria-hidden alttext encoding"}};
  static const text::WordTable<bool> known_by_class{{true, "div aside ul i img"}};
  return read.find(name) != nullptr || (name == "src" && tag == "img") ||
         (starts_without_case(name, "class") && known_by_class.find(tag) != nullptr);
}

// Attributes are most of a generated page, and the parser takes long over each byte. Values with
// line breaks or a template's syntax stay.
void copy_without_unread_values(std::string_view source, std::string_view tag, std::string& out) {
  for (size_t equals = 0; (equals = source.find("=\"")) != std::string_view::npos;) {
    const size_t end = source.find('"', equals + 2);
    const std::string_view before = source.substr(0, equals);
    // After a single quote, what looks like an attribute may be part of a value.
    if (end == std::string_view::npos || text::contains(before, "'")) break;
    const std::string_view value = source.substr(equals + 2, end - equals - 2);
    const bool names_icon = tag == "span" && text::contains_any(value, {"icon", "fa-", "check"});
    const bool stays = names_icon || is_read(before, tag) || std::ranges::any_of(value, [](char c) {
                         return c == '\n' || c == '{' || c == '<';
                       });
    text::append(out, before, "=\"", stays ? value : "", '"');
    source.remove_prefix(end + 1);
  }
  out += source;
}

// Where the element that `text` starts with ends.
size_t element_end(std::string_view text, const Tag& start) {
  const std::string name = text::lowercase(start.name);
  if (name == "svg" && text.substr(0, start.length).ends_with("/>")) return start.length;
  for (size_t at = start.length; (at = text.find("</", at)) != std::string_view::npos; at += 2) {
    if (starts_without_case(text.substr(at + 2), name)) return read_tag(text, at + 2).length;
  }
  return text.size();
}

std::string_view text_between(std::string_view text, std::string_view opener, char closer) {
  const size_t at = text.find(opener);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + opener.size());
  text = text.substr(0, text.find(closer));
  return text.find_first_of("\"\n") == std::string_view::npos ? text : std::string_view();
}

// An image with the drawing's label and name, which is all that a reader can use of it.
std::string image_for_drawing(std::string_view svg, std::string_view start_tag) {
  std::string_view label = text_between(start_tag, "aria-label=\"", '"');
  if (label.empty()) label = text_between(svg, "<title>", '<');
  std::string_view name = text_between(svg, "href=\"#", '"');
  if (name.empty()) name = text_between(start_tag, "class=\"", '"');
  return text::concat("<img alt=\"", label, "\" class=\"", name, "\">");
}

}  // namespace

bool starts_without_case(std::string_view text, std::string_view start) {
  return std::ranges::equal(text.substr(0, start.size()), start, {}, text::to_lower);
}

std::optional<std::string> screen_html(std::string_view page) {
  std::string screened;
  screened.reserve(page.size());
  const auto copy = [&](size_t length) {
    screened += page.substr(0, length);
    page.remove_prefix(std::min(length, page.size()));
  };
  // A comment holds the line breaks, where they cannot show up as text.
  const auto drop = [&](size_t length) {
    const auto breaks = static_cast<size_t>(std::ranges::count(page.substr(0, length), '\n'));
    text::append(screened, "<!--", std::string(breaks, '\n'), "-->");
    page.remove_prefix(std::min(length, page.size()));
  };
  std::unordered_map<std::string, size_t> open;
  size_t depth = 0;
  for (copy(page.find('<')); !page.empty(); copy(page.find('<'))) {
    if (page.starts_with("<!--")) {
      drop(std::min(page.find("-->", 2), page.size()) + 3);
      continue;
    }
    const bool closes = page.starts_with("</");
    const size_t name_start = closes ? 2 : 1;
    if (page.size() <= name_start || !text::is_letter(page[name_start])) {
      copy(1);
      continue;
    }
    const Tag tag = read_tag(page, name_start);
    if (tag.attributes > kMostAttributes) return std::nullopt;
    const Handling* handling = handling_of(tag.name);
    if (handling != nullptr && *handling != Handling::kUnnested) {
      const size_t length =
          *handling == Handling::kDropContent && !closes ? element_end(page, tag) : tag.length;
      if (tag.name == "svg" && !closes)
        screened += image_for_drawing(page.substr(0, length), page.substr(0, tag.length));
      drop(length);
      continue;
    }
    if (handling == nullptr && !text::is_one_of(tag.name, "mspace mprescripts none")) {
      size_t& count = open[text::lowercase(tag.name)];
      depth -= count;
      count = closes ? count - std::min<size_t>(count, 1) : count + 1;
      depth += count;
      if (depth > kMostOpenElements) return std::nullopt;
    }
    copy_without_unread_values(page.substr(0, tag.length), tag.name, screened);
    page.remove_prefix(tag.length);
  }
  // The parser would count a bare CR as a line.
  std::ranges::replace(screened, '\r', ' ');
  return screened;
}

}  // namespace ctxfold::fold
