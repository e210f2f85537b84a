#include "fold/code/syntax.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include "text/word_table.h"

extern "C" {
const TSLanguage* tree_sitter_c();
const TSLanguage* tree_sitter_cpp();
const TSLanguage* tree_sitter_go();
const TSLanguage* tree_sitter_java();
const TSLanguage* tree_sitter_javascript();
const TSLanguage* tree_sitter_python();
const TSLanguage* tree_sitter_rust();
const TSLanguage* tree_sitter_tsx();
const TSLanguage* tree_sitter_typescript();
}

namespace ctxfold::fold {
namespace {

const TSLanguage* grammar_of(Language language) {
  static constexpr std::array kGrammars{
      tree_sitter_python, tree_sitter_javascript, tree_sitter_typescript,
      tree_sitter_tsx,    tree_sitter_go,         tree_sitter_rust,
      tree_sitter_java,   tree_sitter_c,          tree_sitter_cpp};
  return kGrammars.at(static_cast<size_t>(language))();
}

// The bytes that tree-sitter has asked for on this thread, freed or not.
thread_local size_t allocated_bytes = 0;

void* counted(void* block, size_t bytes) {
  // Tree-sitter does not check for null, and its own allocator ends the process too.
  if (block == nullptr && bytes > 0) std::abort();
  allocated_bytes += bytes;
  return block;
}

void count_allocations() {
  static std::once_flag once;
  std::call_once(once, [] {
    ts_set_allocator(
        [](size_t size) { return counted(std::malloc(size), size); },
        [](size_t count, size_t size) { return counted(std::calloc(count, size), count * size); },
        [](void* block, size_t size) { return counted(std::realloc(block, size), size); },
        std::free);
  });
}

// Limits a parse by its work and not by the clock, so that one source always gives one result.
// The parser's steps and the lexer's reads are counted, since either can be made to go over the
// same text again and again. Steps differ in cost, which shows in what they allocate: some 40 bytes
// for each byte of sound code, and 1,000 where the parser tries out readings of broken code.
struct Allowance {
  static constexpr size_t kChunkBytes = 256;
  static constexpr size_t kAllocationAtStart = size_t{2} << 20;
  static constexpr size_t kAllocationPerByteParsed = 256;
  static constexpr size_t kMostAllocation = size_t{48} << 20;

  std::string_view source;
  bool stop_on_error;
  size_t checks_left = 20 + source.size() / 40;  // the parser checks in every 100 steps
  size_t reads_left = 400 + source.size() / 4;
  size_t allocated_before = allocated_bytes;
  size_t bytes_parsed = 0;

  bool is_spent() const {
    const size_t earned = kAllocationAtStart + kAllocationPerByteParsed * bytes_parsed;
    return checks_left == 0 || reads_left == 0 ||
           allocated_bytes - allocated_before > std::min(earned, kMostAllocation);
  }

  static const char* read(void* payload, uint32_t offset, TSPoint /*position*/, uint32_t* size) {
    auto& self = *static_cast<Allowance*>(payload);
    *size = 0;
    if (offset >= self.source.size() || self.reads_left == 0) return "";
    --self.reads_left;
    *size = static_cast<uint32_t>(std::min(kChunkBytes, self.source.size() - offset));
    return self.source.data() + offset;
  }

  static bool should_stop(TSParseState* state) {
    auto& self = *static_cast<Allowance*>(state->payload);
    self.bytes_parsed = std::max<size_t>(self.bytes_parsed, state->current_byte_offset);
    if (self.is_spent()) return true;
    --self.checks_left;
    return self.stop_on_error && state->has_error;
  }
};

}  // namespace

SyntaxTree::SyntaxTree(Language language, std::string_view source, OnError on_error)
    : tree_(nullptr, ts_tree_delete) {
  if (source.size() > kLargestSource) return;
  count_allocations();
  const std::unique_ptr<TSParser, void (*)(TSParser*)> parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), grammar_of(language));
  Allowance allowance{source, on_error == OnError::kStop};
  tree_.reset(ts_parser_parse_with_options(
      parser.get(), nullptr, {&allowance, Allowance::read, TSInputEncodingUTF8, nullptr},
      {&allowance, Allowance::should_stop}));
  if (allowance.reads_left == 0) tree_.reset();
  bytes_parsed_ = tree_ ? source.size() : allowance.bytes_parsed;
}

bool SyntaxTree::is_clean() const {
  return tree_ && !ts_node_has_error(ts_tree_root_node(tree_.get()));
}

void SyntaxTree::walk(const std::function<bool(TSNode)>& visit) const {
  if (!tree_) return;
  TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree_.get()));
  const std::unique_ptr<TSTreeCursor, void (*)(TSTreeCursor*)> owner(&cursor,
                                                                     ts_tree_cursor_delete);
  while (true) {
    if (visit(ts_tree_cursor_current_node(&cursor)) && ts_tree_cursor_goto_first_child(&cursor))
      continue;
    while (!ts_tree_cursor_goto_next_sibling(&cursor)) {
      if (!ts_tree_cursor_goto_parent(&cursor)) return;
    }
  }
}

NodeRole role_of(TSNode node) {
  static const text::WordTable<NodeRole> roles{
      {NodeRole::kFunction,
       "function_definition function_declaration generator_function_declaration method_definition "
       "method_declaration constructor_declaration function_item function_signature_item "
       "function_signature abstract_method_signature"},
      {NodeRole::kLambda,
       "arrow_function function_expression generator_function func_literal closure_expression "
       "lambda_expression"},
      {NodeRole::kContainer,
       "class_definition class_declaration abstract_class_declaration interface_declaration "
       "enum_declaration record_declaration annotation_type_declaration internal_module impl_item "
       "trait_item mod_item class_specifier struct_specifier union_specifier enum_specifier "
       "namespace_definition"},
      {NodeRole::kType,
       "type_alias_declaration type_spec type_alias struct_item enum_item union_item type_item "
       "macro_definition type_definition alias_declaration"},
      {NodeRole::kBinding, "variable_declarator public_field_definition field_definition pair"}};
  const NodeRole* role = ts_node_is_named(node) ? roles.find(ts_node_type(node)) : nullptr;
  return role != nullptr ? *role : NodeRole::kOther;
}

TSNode field(TSNode node, std::string_view name) {
  return ts_node_child_by_field_name(node, name.data(), static_cast<uint32_t>(name.size()));
}

size_t last_line(TSNode node) {
  const TSPoint end = ts_node_end_point(node);
  return end.row - (end.column == 0 && end.row > first_line(node) ? 1 : 0);
}

}  // namespace ctxfold::fold
