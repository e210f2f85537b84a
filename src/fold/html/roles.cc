#include "fold/html/roles.h"

#include "text/word_table.h"

namespace ctxfold::fold {

const ElementRole* role_of(const HtmlNode& element) {
  static const text::WordTable<ElementRole> roles{
      {ElementRole::kBlock,
       "p div section article main header aside dl dt dd caption figure figcaption details "
       "summary form fieldset address center hr body"},
      {ElementRole::kHeading, "h1 h2 h3 h4 h5 h6"},
      {ElementRole::kList, "ul ol"},
      {ElementRole::kItem, "li"},
      {ElementRole::kRows, "table thead tbody tfoot"},
      {ElementRole::kRow, "tr"},
      {ElementRole::kCell, "td th"},
      {ElementRole::kPre, "pre"},
      {ElementRole::kCode, "code kbd samp tt"},
      {ElementRole::kLink, "a"},
      {ElementRole::kFormula, "math"},
      {ElementRole::kBreak, "br"},
      {ElementRole::kTitle, "title"},
      {ElementRole::kQuote, "blockquote"},
      {ElementRole::kStruck, "del s strike"},
      {ElementRole::kRaised, "sup"},
      {ElementRole::kLowered, "sub"},
      {ElementRole::kControl, "button"}};
  return roles.find(tag_name(element));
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

}  // namespace ctxfold::fold
