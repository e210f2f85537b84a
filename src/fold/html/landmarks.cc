#include "fold/html/landmarks.h"

#include <algorithm>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

size_t content_bytes(const HtmlNode& top) {
  size_t bytes = 0;
  for_each_node(top, [&](const HtmlNode& node) {
    if (is_text(node)) bytes += text::trim(characters_of(node)).size();
    return is_element(node) && !is_furniture(node);
  });
  return bytes;
}

bool is_main(const HtmlNode& element) {
  return tag_of(element) == LXB_TAG_MAIN || attribute(element, "role") == "main";
}

bool is_article(const HtmlNode& element) { return tag_of(element) == LXB_TAG_ARTICLE; }

bool is_named_content(const HtmlNode& element) {
  return text::is_one_of(attribute(element, "id"), "content main main-content");
}

}  // namespace

bool is_furniture(const HtmlNode& element) {
  const lxb_tag_id_t tag = tag_of(element);
  if (tag == LXB_TAG_NAV || tag == LXB_TAG_FOOTER) return true;
  if (!has_attributes(element) || tag == LXB_TAG_BODY || tag == LXB_TAG_HTML) return false;
  const std::string_view role = attribute(element, "role");
  // The tabs that are not selected are content all the same.
  if (has_attribute(element, "hidden")) return role != "tabpanel";
  if (text::is_one_of(role, "navigation banner contentinfo search menu menubar dialog"))
    return true;
  if (tag != LXB_TAG_DIV && tag != LXB_TAG_ASIDE && tag != LXB_TAG_UL) return false;
  const auto names_furniture = [](std::string_view name) {
    return text::is_one_of(name,
                           "nav navbar navigation sidebar sphinxsidebar breadcrumb breadcrumbs "
                           "footer toc cookie-banner");
  };
  return names_furniture(attribute(element, "id")) ||
         std::ranges::any_of(text::split(attribute(element, "class"), ' '), names_furniture);
}

const HtmlNode* find_main_content(const HtmlNode& root) {
  const size_t all = content_bytes(root);
  // A weaker sign has to be borne out by more of the text.
  for (const auto& [is_marked, least_percent] :
       {std::pair{&is_main, 30U}, std::pair{&is_article, 70U}, std::pair{&is_named_content, 70U}}) {
    const HtmlNode* found = nullptr;
    for_each_node(root, [&, marked = is_marked, least = least_percent](const HtmlNode& node) {
      if (found != nullptr || !is_element(node)) return false;
      if (!marked(node)) return true;
      if (100 * content_bytes(node) > least * all) found = &node;
      return false;
    });
    if (found != nullptr) return found;
  }
  return nullptr;
}

}  // namespace ctxfold::fold
