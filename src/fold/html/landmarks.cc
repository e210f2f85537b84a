#include "fold/html/landmarks.h"

#include <algorithm>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

size_t content_bytes(const GumboNode& top) {
  size_t bytes = 0;
  for_each_node(top, [&](const GumboNode& node) {
    if (node.type == GUMBO_NODE_TEXT) bytes += text::trim(node.v.text.text).size();
    return is_element(node) && !is_furniture(node);
  });
  return bytes;
}

bool is_main(const GumboNode& element) {
  return element.v.element.tag == GUMBO_TAG_MAIN || attribute(element, "role") == "main";
}

bool is_article(const GumboNode& element) { return element.v.element.tag == GUMBO_TAG_ARTICLE; }

bool is_named_content(const GumboNode& element) {
  return text::is_one_of(attribute(element, "id"), "content main main-content");
}

}  // namespace

bool is_furniture(const GumboNode& element) {
  const GumboTag tag = element.v.element.tag;
  if (tag == GUMBO_TAG_NAV || tag == GUMBO_TAG_FOOTER) return true;
  if (element.v.element.attributes.length == 0 || tag == GUMBO_TAG_BODY || tag == GUMBO_TAG_HTML)
    return false;
  const std::string_view role = attribute(element, "role");
  // The tabs that are not selected are content all the same.
  if (find_attribute(element, "hidden") != nullptr) return role != "tabpanel";
  if (text::is_one_of(role, "navigation banner contentinfo search menu menubar dialog"))
    return true;
  if (tag != GUMBO_TAG_DIV && tag != GUMBO_TAG_ASIDE && tag != GUMBO_TAG_UL) return false;
  const auto names_furniture = [](std::string_view name) {
    return text::is_one_of(name,
                           "nav navbar navigation sidebar sphinxsidebar breadcrumb breadcrumbs "
                           "footer toc cookie-banner");
  };
  return names_furniture(attribute(element, "id")) ||
         std::ranges::any_of(text::split(attribute(element, "class"), ' '), names_furniture);
}

const GumboNode* find_main_content(const GumboNode& root) {
  const size_t all = content_bytes(root);
  // A weaker sign has to be borne out by more of the text.
  for (const auto& [is_marked, least_percent] :
       {std::pair{&is_main, 30U}, std::pair{&is_article, 70U}, std::pair{&is_named_content, 70U}}) {
    const GumboNode* found = nullptr;
    for_each_node(root, [&, marked = is_marked, least = least_percent](const GumboNode& node) {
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
