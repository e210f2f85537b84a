#include "fold/html/dom.h"

#include <lexbor/dom/interfaces/character_data.h>
#include <lexbor/html/parser.h>
#include <lexbor/html/tree/open_elements.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

namespace ctxfold::fold {
namespace {

// The parser's cost, in bytes that it allocates or copies and entries that it may search.
constexpr size_t kLeastParseCost = 1 << 20;
constexpr size_t kParseCostPerByte = 120;
constexpr size_t kCostOfNode = 160;
constexpr size_t kMostOpenElements = 500;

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

// The parser compares each attribute of a tag with those before it.
bool has_few_attributes(const lxb_html_token_t& token) {
  constexpr size_t kMostAttributes = 200;
  size_t count = 0;
  for (const lxb_html_token_attr_t* one = token.attr_first; one != nullptr; one = one->next)
    ++count;
  return count <= kMostAttributes;
}

// Stands between the tokenizer and the tree builder, which keeps no positions and has no limits.
class ParseWatch {
 public:
  ParseWatch(lxb_html_parser_t& parser, lxb_dom_document_t& document, std::string_view page)
      : tree_(*parser.tree),
        build_(parser.tkz->callback_token_done),
        counted_to_(as_lexbor(page)),
        most_cost_(kLeastParseCost + kParseCostPerByte * page.size()) {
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
    if (!has_few_attributes(*token)) return nullptr;
    token_ = token;
    if (token->tag_id == LXB_TAG__TEXT) {
      text_line_ = line_of_token();
      // Adding to a text copies it.
      if (const HtmlNode* parent = lxb_html_tree_current_node(&tree_))
        cost_ += text_size(parent->last_child);
    }
    const HtmlNode* table =
        lxb_html_tree_open_elements_find_reverse(&tree_, LXB_TAG_TABLE, LXB_NS_HTML, nullptr);
    const size_t size_before_table = table == nullptr ? 0 : text_size(table->prev);
    token = build_(tokenizer, token, &tree_);
    // What is out of place in a table is put in front of it, with no callback.
    if (HtmlNode* moved = table == nullptr ? nullptr : table->prev) {
      if (moved->user == nullptr) note(*moved);
      if (text_size(moved) != size_before_table) cost_ += text_size(moved);
    }
    cost_ += tree_.open_elements->length + tree_.active_formatting->length;
    return cost_ <= most_cost_ && tree_.open_elements->length <= kMostOpenElements ? token
                                                                                   : nullptr;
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
    // The only room in a node is a pointer, which is null until it is set.
    node.user = std::bit_cast<void*>(1 + (waited ? text_line_ : line_of_token()));
  }

  lxb_html_tree_t& tree_;
  lxb_html_tokenizer_token_f build_;
  const lxb_html_token_t* token_ = nullptr;
  const lxb_char_t* counted_to_;
  size_t line_ = 0;
  size_t text_line_ = 0;
  size_t cost_ = 0;
  size_t most_cost_;
};

}  // namespace

std::shared_ptr<const HtmlNode> parse_html(std::string_view page) {
  const std::unique_ptr<lxb_html_parser_t, decltype(&lxb_html_parser_destroy)> parser(
      lxb_html_parser_create(), lxb_html_parser_destroy);
  if (lxb_html_parser_init(parser.get()) != LXB_STATUS_OK) throw std::bad_alloc();
  lxb_html_parser_scripting_set(parser.get(), true);  // or <noscript> could end the head
  const std::shared_ptr<lxb_html_document_t> html(lxb_html_parse_chunk_begin(parser.get()),
                                                  lxb_html_document_destroy);
  if (html == nullptr) throw std::bad_alloc();

  // The parser would count a bare CR as a line.
  std::string source(page);
  std::ranges::replace(source, '\r', ' ');
  ParseWatch watch(*parser, html->dom_document, source);
  // The watch sees only finished tokens, so one without an end is looked at between chunks.
  constexpr size_t kChunkBytes = 1 << 16;
  for (size_t at = 0; at < source.size(); at += kChunkBytes) {
    const std::string_view chunk = std::string_view(source).substr(at, kChunkBytes);
    if (lxb_html_parse_chunk_process(parser.get(), as_lexbor(chunk), chunk.size()) !=
            LXB_STATUS_OK ||
        !has_few_attributes(*parser->tkz->token))
      return nullptr;
  }
  if (lxb_html_parse_chunk_end(parser.get()) != LXB_STATUS_OK) return nullptr;
  return {html, &html->dom_document.element->node};
}

bool is_unread(const HtmlNode& node) {
  constexpr std::array kTags{LXB_TAG_SCRIPT,   LXB_TAG_STYLE,  LXB_TAG_SELECT,
                             LXB_TAG_NOSCRIPT, LXB_TAG_IFRAME, LXB_TAG_TEXTAREA};
  return std::ranges::count(kTags, tag_of(node)) > 0;
}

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
  return known == nullptr ? 0 : std::bit_cast<size_t>(known->user) - 1;
}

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
    return tag != LXB_TAG_BUTTON && tag != LXB_TAG_SVG;
  });
  return text;
}

}  // namespace ctxfold::fold
