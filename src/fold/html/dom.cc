#include "fold/html/dom.h"

#include <lexbor/dom/interfaces/character_data.h>
#include <lexbor/html/parser.h>

#include <algorithm>
#include <stdexcept>

namespace ctxfold::fold {
namespace {

// The parser's cost, in bytes that it allocates or copies and entries that it may search.
constexpr size_t kLeastParseCost = 1 << 20;
constexpr size_t kParseCostPerByte = 120;
constexpr size_t kCostOfNode = 160;

const lxb_char_t* as_lexbor(std::string_view text) {
  return reinterpret_cast<const lxb_char_t*>(text.data());
}

std::string_view from_lexbor(const lxb_char_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

const lxb_dom_attr_t* first_attribute(const HtmlNode& node) {
  return is_element(node) ? reinterpret_cast<const lxb_dom_element_t&>(node).first_attr : nullptr;
}

std::string_view value_of(const lxb_dom_attr_t& attribute) {
  const lexbor_str_t* value = attribute.value;
  return value == nullptr ? "" : from_lexbor(value->data, value->length);
}

const lxb_dom_attr_t* find_attribute(const HtmlNode& element, std::string_view name) {
  for (const lxb_dom_attr_t* one = first_attribute(element); one != nullptr; one = one->next) {
    size_t size = 0;
    const lxb_char_t* own = lxb_dom_attr_local_name(one, &size);
    if (from_lexbor(own, size) == name) return one;
  }
  return nullptr;
}

size_t text_size(const HtmlNode* node) {
  return node != nullptr && is_text(*node) ? characters_of(*node).size() : 0;
}

// Stands between the tokenizer and the tree builder, which keeps no positions and has no limits.
class ParseWatch {
 public:
  ParseWatch(lxb_html_parser_t& parser, lxb_dom_document_t& document, std::string_view page,
             std::deque<size_t>& lines)
      : tree_(*parser.tree),
        build_(parser.tkz->callback_token_done),
        counted_to_(as_lexbor(page)),
        most_cost_(kLeastParseCost + kParseCostPerByte * page.size()),
        lines_(lines) {
    static constexpr lxb_dom_document_mutation_cb_t kCallbacks{.inserted = [](HtmlNode* node) {
      static_cast<ParseWatch*>(node->owner_document->user)->note(*node);
      return lxb_status_t{LXB_STATUS_OK};
    }};
    document.user = this;
    document.mutation = &kCallbacks;
    const auto on_token = [](lxb_html_tokenizer_t* tokenizer, lxb_html_token_t* token, void* self) {
      return static_cast<ParseWatch*>(self)->take(tokenizer, token);
    };
    lxb_html_tokenizer_callback_token_done_set(parser.tkz, on_token, this);
  }

 private:
  lxb_html_token_t* take(lxb_html_tokenizer_t* tokenizer, lxb_html_token_t* token) {
    token_ = token;
    if (token->tag_id == LXB_TAG__TEXT) {
      text_line_ = line_of_token();
      // Adding to a text copies it.
      if (const HtmlNode* parent = lxb_html_tree_current_node(&tree_))
        cost_ += text_size(parent->last_child);
    }
    const HtmlNode* table = innermost_table();
    const size_t size_before_table = table == nullptr ? 0 : text_size(table->prev);
    token = build_(tokenizer, token, &tree_);
    // What is out of place in a table is put in front of it, with no callback.
    if (HtmlNode* moved = table == nullptr ? nullptr : table->prev) {
      if (moved->user == nullptr) note(*moved);
      if (text_size(moved) != size_before_table) cost_ += text_size(moved);
    }
    cost_ += tree_.open_elements->length + tree_.active_formatting->length;
    return cost_ <= most_cost_ ? token : nullptr;
  }

  const HtmlNode* innermost_table() const {
    for (size_t i = tree_.open_elements->length; i-- > 0;) {
      const auto* open = static_cast<const HtmlNode*>(tree_.open_elements->list[i]);
      if (tag_of(*open) == LXB_TAG_TABLE) return open;
    }
    return nullptr;
  }

  size_t line_of_token() {
    if (token_->begin > counted_to_) {
      line_ += static_cast<size_t>(std::count(counted_to_, token_->begin, '\n'));
      counted_to_ = token_->begin;
    }
    return line_;
  }

  void note(HtmlNode& node) {
    cost_ += kCostOfNode;
    for (const lxb_dom_attr_t* one = first_attribute(node); one != nullptr; one = one->next)
      cost_ += kCostOfNode + value_of(*one).size();
    if (node.user != nullptr) return;
    // A text in a table waits for the next tag.
    const bool waited = is_text(node) && token_->tag_id != LXB_TAG__TEXT;
    node.user = &lines_.emplace_back(waited ? text_line_ : line_of_token());
  }

  lxb_html_tree_t& tree_;
  lxb_html_tokenizer_token_f build_;
  const lxb_html_token_t* token_ = nullptr;
  const lxb_char_t* counted_to_;
  size_t line_ = 0;
  size_t text_line_ = 0;
  size_t cost_ = 0;
  size_t most_cost_;
  std::deque<size_t>& lines_;
};

}  // namespace

Dom::Dom(std::string_view page) {
  const std::unique_ptr<lxb_html_parser_t, decltype(&lxb_html_parser_destroy)> parser(
      lxb_html_parser_create(), lxb_html_parser_destroy);
  if (lxb_html_parser_init(parser.get()) != LXB_STATUS_OK) throw std::bad_alloc();
  const std::shared_ptr<lxb_html_document_t> html(lxb_html_parse_chunk_begin(parser.get()),
                                                  lxb_html_document_destroy);
  if (html == nullptr) throw std::bad_alloc();
  document_ = {html, &html->dom_document};

  ParseWatch watch(*parser, *document_, page, lines_);
  if (lxb_html_parse_chunk_process(parser.get(), as_lexbor(page), page.size()) != LXB_STATUS_OK ||
      lxb_html_parse_chunk_end(parser.get()) != LXB_STATUS_OK)
    throw std::runtime_error("the page is too costly to parse");
}

const HtmlNode& Dom::root() const { return document_->element->node; }

std::string_view tag_name(const HtmlNode& element) {
  size_t size = 0;
  const lxb_char_t* name = lxb_tag_name_by_id(tag_of(element), &size);
  return from_lexbor(name, size);
}

std::string_view characters_of(const HtmlNode& text) {
  const lexbor_str_t& characters = reinterpret_cast<const lxb_dom_character_data_t&>(text).data;
  return from_lexbor(characters.data, characters.length);
}

size_t first_line_of(const HtmlNode& node) {
  const HtmlNode* known = &node;
  while (known != nullptr && known->user == nullptr) known = known->parent;
  return known == nullptr ? 0 : *static_cast<const size_t*>(known->user);
}

bool has_attributes(const HtmlNode& element) { return first_attribute(element) != nullptr; }

bool has_attribute(const HtmlNode& element, std::string_view name) {
  return find_attribute(element, name) != nullptr;
}

std::string_view attribute(const HtmlNode& element, std::string_view name) {
  const lxb_dom_attr_t* found = find_attribute(element, name);
  return found == nullptr ? "" : value_of(*found);
}

std::string text_of(const HtmlNode& node) {
  std::string text;
  for_each_node(node, [&](const HtmlNode& below) {
    if (is_text(below)) text += characters_of(below);
    if (!is_element(below)) return false;
    // Highlighters put each line of code in a <div>, and each variant of it in a <code>.
    const lxb_tag_id_t tag = tag_of(below);
    const HtmlNode* before = &below != &node ? below.prev : nullptr;
    const bool starts_line =
        tag == LXB_TAG_DIV || (tag == LXB_TAG_CODE && before != nullptr && tag_of(*before) == tag);
    if (tag == LXB_TAG_BR || (starts_line && !text.empty() && text.back() != '\n')) text += '\n';
    return tag != LXB_TAG_BUTTON;
  });
  return text;
}

}  // namespace ctxfold::fold
