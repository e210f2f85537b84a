#include "fold/code/syntax.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <mutex>

#include "text/strings.h"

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

// Languages whose lines start alike.
struct Dialects {
  bool (*is_sign)(std::string_view line);
  std::vector<const TSLanguage*> grammars;
};

std::vector<Dialects> all_dialects() {
  using text::starts_with_any;
  return {{[](std::string_view line) {
             return starts_with_any(
                        line, {"def ", "async def ", "from ", "self.", R"(""")", R"(r""")"}) ||
                    (starts_with_any(line, {"class ", "if "}) && line.ends_with(':'));
           },
           {tree_sitter_python()}},
          {[](std::string_view line) {
             return starts_with_any(line, {"export ", "function ", "async function ", "const ",
                                           "import {", "interface ", "module.exports", "this."}) ||
                    (line.starts_with("var ") && line.ends_with(';')) ||
                    (line.starts_with("import ") && text::contains(line, " from "));
           },
           {tree_sitter_typescript(), tree_sitter_tsx(), tree_sitter_javascript()}},
          {[](std::string_view line) {
             return starts_with_any(line, {"func ", "import (", "if err "}) ||
                    line.ends_with(" struct {");
           },
           {tree_sitter_go()}},
          {[](std::string_view line) {
             return starts_with_any(line, {"fn ", "pub ", "impl", "use ", "#[", "let mut "});
           },
           {tree_sitter_rust()}},
          {[](std::string_view line) {
             return starts_with_any(
                        line, {"import java", "import org.", "public ", "private ", "@Override"}) ||
                    (line.starts_with("package ") && line.ends_with(';'));
           },
           {tree_sitter_java()}},
          {[](std::string_view line) {
             return starts_with_any(line, {"#include", "#define ", "#if", "namespace ", "static ",
                                           "template", "typedef ", "int ", "void ", "std::"});
           },
           {tree_sitter_cpp(), tree_sitter_c()}}};
}

bool may_open_a_file(std::string_view line) {
  if (line.empty() || text::contains("#/@\"'(;", line.substr(0, 1))) return true;
  return text::is_one_of(
      {line.begin(), std::ranges::find_if_not(line, text::is_word)},
      "import from def class async export function const let var type interface "
      "enum declare package func use pub fn mod impl struct extern trait public "
      "namespace using static template typedef int void module r __all__ try if");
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
  ts_set_allocator(
      [](size_t size) { return counted(std::malloc(size), size); },
      [](size_t count, size_t size) { return counted(std::calloc(count, size), count * size); },
      [](void* block, size_t size) { return counted(std::realloc(block, size), size); }, std::free);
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
    return state->has_error;
  }
};

}  // namespace

std::vector<const TSLanguage*> guess_grammars(const Document& document) {
  constexpr size_t kSampledLines = 120;
  constexpr size_t kFewestSigns = 2;
  constexpr size_t kMostTried = 2;
  if (!may_open_a_file(document[0])) return {};
  const std::vector<Dialects> dialects = all_dialects();
  std::vector<size_t> signs(dialects.size());
  const size_t stride = 1 + document.size() / kSampledLines;
  for (size_t line = 0; line < document.size(); line += line < kSampledLines ? 1 : stride) {
    if (document[line].starts_with("```")) return {};
    for (size_t i = 0; i < signs.size(); ++i)
      signs[i] += dialects[i].is_sign(text::trim(document[line])) ? 1 : 0;
  }
  std::vector<const TSLanguage*> grammars;
  const size_t fewest = std::max(kFewestSigns, std::ranges::max(signs) / 2);
  for (size_t tried = 0; tried < kMostTried && std::ranges::max(signs) >= fewest; ++tried) {
    const auto best = std::ranges::max_element(signs);
    std::ranges::copy(dialects[best - signs.begin()].grammars, std::back_inserter(grammars));
    *best = 0;
  }
  return grammars;
}

SyntaxTree::SyntaxTree(const TSLanguage* grammar, std::string_view source)
    : tree_(nullptr, ts_tree_delete) {
  static std::once_flag once;
  std::call_once(once, count_allocations);
  const std::unique_ptr<TSParser, void (*)(TSParser*)> parser(ts_parser_new(), ts_parser_delete);
  ts_parser_set_language(parser.get(), grammar);
  Allowance allowance{source};
  tree_.reset(ts_parser_parse_with_options(
      parser.get(), nullptr, {&allowance, Allowance::read, TSInputEncodingUTF8, nullptr},
      {&allowance, Allowance::should_stop}));
  if (allowance.reads_left == 0) tree_.reset();
  bytes_parsed_ = tree_ ? source.size() : allowance.bytes_parsed;
}

void SyntaxTree::walk(const std::function<bool(TSNode)>& visit) const {
  TSTreeCursor cursor = ts_tree_cursor_new(root());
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

}  // namespace ctxfold::fold
