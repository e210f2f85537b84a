#include "fold/html/icons.h"

#include <string_view>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {

std::string sign_of(const HtmlNode& element, bool is_entry) {
  constexpr size_t kLongestName = 48;
  const lxb_tag_id_t tag = tag_of(element);
  if (tag == LXB_TAG_INPUT) {
    if (!text::is_one_of(text::lowercase(attribute(element, "type")), "checkbox radio")) return "";
    return has_attribute(element, "checked") ? "[x]" : "[ ]";
  }
  const bool is_empty_inline =
      element.first_child == nullptr && (tag == LXB_TAG_I || tag == LXB_TAG_SPAN);
  if (tag != LXB_TAG_IMG && !is_empty_inline) return "";
  for (const std::string_view label : {"alt", "aria-label", "title"}) {
    if (const std::string_view words = text::trim(attribute(element, label)); !words.empty())
      return text::concat("![", words, ']');
  }
  std::string_view name = attribute(element, "src");
  name = name.starts_with("data:") ? "" : name.substr(name.rfind('/') + 1);
  if (name.empty()) name = attribute(element, "class");
  if (!is_entry || (name.empty() && is_empty_inline)) return "";
  return text::concat("![icon", name.empty() ? "" : " ", text::abbreviate(name, kLongestName), ']');
}

}  // namespace ctxfold::fold
