#include <algorithm>
#include <array>
#include <string_view>

#include "fold/html/dom.h"
#include "text/strings.h"
#include "text/utf8.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

size_t content_bytes(const HtmlNode& top) {
  size_t bytes = 0;
  for_each_node(top, [&](const HtmlNode& node) {
    if (is_text(node)) bytes += text::trim(characters_of(node)).size();
    return is_element(node) && !is_image(node) && !is_furniture(node);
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

// What an image or an icon says that it shows.
std::string label_of(const HtmlNode& image) {
  for (const std::string_view name : {"alt", "aria-label", "title"}) {
    if (const std::string_view label = text::trim(attribute(image, name)); !label.empty())
      return std::string(label);
  }
  for (const HtmlNode* part = image.first_child; part != nullptr; part = part->next) {
    if (tag_of(*part) == LXB_TAG_TITLE) return text_of(*part);
  }
  return "";
}

// Its file, the symbol that it draws, or its class.
std::string_view name_of_icon(const HtmlNode& image) {
  std::string_view source = attribute(image, "src");
  for (const HtmlNode* part = image.first_child; part != nullptr; part = part->next) {
    if (source.empty()) source = attribute(*part, "href");
  }
  source = source.starts_with("data:") ? "" : source.substr(source.find_last_of("/#") + 1);
  const std::string_view style = attribute(image, "class");
  const bool is_layout =
      tag_of(image) == LXB_TAG_SPAN && !text::contains_any(style, {"icon", "fa-", "check"});
  return source.empty() && !is_layout ? style : source;
}

constexpr size_t kDeepestFormula = 40;

// What stands before the second and the third part of an element.
struct Operators {
  std::string_view element, second, third;
};
constexpr auto kOperators = std::to_array<Operators>({{"mfrac", "/", ""},
                                                      {"msup", "^", ""},
                                                      {"msub", "_", ""},
                                                      {"msubsup", "_", "^"},
                                                      {"mover", "^", ""},
                                                      {"munder", "_", ""},
                                                      {"munderover", "_", "^"}});

std::string write_formula(const HtmlNode& node, size_t depth) {
  if (is_text(node)) return std::string(text::trim(characters_of(node)));
  if (!is_element(node)) return "";
  const std::string_view name = tag_name(node);
  if (name.starts_with("annotation") || name == "mphantom") return "";
  if (depth == kDeepestFormula) return "…";
  const auto* operators = std::ranges::find(kOperators, name, &Operators::element);
  const bool is_list = text::is_one_of(name, "mtable mtr mroot mfenced mmultiscripts");
  std::string out;
  size_t parts = 0;
  for (const HtmlNode* child = node.first_child; child != nullptr; child = child->next) {
    const std::string part = write_formula(*child, depth + 1);
    if (part.empty() && !is_element(*child)) continue;
    if (operators != kOperators.end()) {
      const bool is_one_token = text::is_one_of(tag_name(*child), "mi mn mo");
      if (parts > 0) out += parts == 1 ? operators->second : operators->third;
      out += is_one_token ? part : text::concat('(', part, ')');
    } else {
      text::append(out, is_list && parts > 0 ? ", " : "", part);
    }
    ++parts;
  }
  if (name == "msqrt" || name == "mroot") return text::concat(name.substr(1), '(', out, ')');
  // Beside other terms, a fraction or a power would run into them.
  if (is_list || (name == "mfrac" && (node.prev != nullptr || node.next != nullptr)))
    return text::concat('(', out, ')');
  return operators != kOperators.end() && node.next != nullptr ? out + ' ' : out;
}

}  // namespace

bool is_block(const HtmlNode& element) {
  static const text::WordTable<bool> blocks{
      {true,
       "p div section article main header aside dl dt dd table caption figure figcaption details "
       "summary form fieldset address center hr br body"}};
  return blocks.find(tag_name(element)) != nullptr;
}

bool is_layout_row(const HtmlNode& row, bool has_cells_from_above) {
  bool layout = false;
  size_t cells = 0;
  for_each_node(row, [&](const HtmlNode& node) {
    if (layout || !is_element(node)) return false;
    const lxb_tag_id_t tag = tag_of(node);
    cells += tag == LXB_TAG_TD || tag == LXB_TAG_TH ? 1 : 0;
    layout = tag == LXB_TAG_TABLE || tag == LXB_TAG_PRE || (tag >= LXB_TAG_H1 && tag <= LXB_TAG_H3);
    return true;
  });
  return layout || (cells < 2 && !has_cells_from_above);
}

std::string sign_of(const HtmlNode& element, bool is_entry) {
  constexpr size_t kLongestName = 48;
  const lxb_tag_id_t tag = tag_of(element);
  if (tag == LXB_TAG_INPUT) {
    if (!text::is_one_of(text::lowercase(attribute(element, "type")), "checkbox radio")) return "";
    return has_attribute(element, "checked") ? "[x]" : "[ ]";
  }
  const bool is_empty_inline =
      element.first_child == nullptr && (tag == LXB_TAG_I || tag == LXB_TAG_SPAN);
  if (!is_image(element) && !is_empty_inline) return "";
  if (const std::string label = label_of(element); !label.empty())
    return text::concat("![", label, ']');
  const std::string_view name = name_of_icon(element);
  if (!is_entry || (name.empty() && is_empty_inline)) return "";
  return text::concat("![icon", name.empty() ? "" : " ", text::abbreviate(name, kLongestName), ']');
}

bool is_furniture(const HtmlNode& element) {
  const lxb_tag_id_t tag = tag_of(element);
  if (tag == LXB_TAG_NAV || tag == LXB_TAG_FOOTER) return true;
  if (tag == LXB_TAG_BODY || tag == LXB_TAG_HTML) return false;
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
  return &root;
}

std::string formula_of(const HtmlNode& math) {
  std::string tex(attribute(math, "alttext"));
  for_each_node(math, [&](const HtmlNode& node) {
    if (tex.empty() && is_element(node) && attribute(node, "encoding") == "application/x-tex")
      tex = text_of(node);
    return tex.empty();
  });
  return tex.empty() ? write_formula(math, 0) : text::concat('$', text::trim(tex), '$');
}

bool redraws_formula(const HtmlNode& element) {
  if (attribute(element, "aria-hidden") != "true") return false;
  const HtmlNode* before = element.prev;
  if (before != nullptr && is_text(*before)) before = before->prev;
  const HtmlNode* inner = before != nullptr ? before->first_child : nullptr;
  if (inner != nullptr && is_text(*inner)) inner = inner->next;
  return inner != nullptr && is_element(*inner) && tag_of(*inner) == LXB_TAG_MATH;
}

}  // namespace ctxfold::fold
