#include "fold/code/bodies.h"

#include <optional>

#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// A longer lambda, such as a test suite or a module's wrapper, holds functions of its own.
constexpr size_t kLongestRoutineLambda = 60;

bool is_type(TSNode node, std::string_view type) {
  return !ts_node_is_null(node) && ts_node_type(node) == type;
}

std::string_view indentation(std::string_view line) {
  return line.substr(0, text::indent_of(line));
}

bool starts_its_line(const Document& document, TSNode node) {
  return ts_node_start_point(node).column == text::indent_of(document[first_line(node)]);
}

std::optional<Body> braced_body(const Document& document, TSNode block) {
  const uint32_t count = ts_node_child_count(block);
  if (count < 3 || !is_type(ts_node_child(block, 0), "{")) return std::nullopt;
  const TSNode first = ts_node_child(block, 1);
  if (!starts_its_line(document, first) ||
      !starts_its_line(document, ts_node_child(block, count - 1)))
    return std::nullopt;
  return Body{.lines = {first_line(block) + 1, last_line(block)},
              .comment = text::concat(indentation(document[first_line(first)]), "// ")};
}

std::optional<Body> indented_body(const Document& document, TSNode block) {
  const TSNode first = ts_node_named_child(block, 0);
  if (ts_node_is_null(first) || !starts_its_line(document, first)) return std::nullopt;
  const std::string_view opening = document[first_line(first)];
  const std::string_view indent = indentation(opening);
  Body body{.lines = {first_line(first), last_line(block) + 1},
            .comment = text::concat(indent, "...  # ")};
  const bool has_docstring =
      is_type(first, "expression_statement") && is_type(ts_node_named_child(first, 0), "string");
  if (!has_docstring) return body;

  const size_t quote = opening.find_first_of("\"'");
  const std::string_view quotes = opening.substr(quote, 3);
  const bool opens_alone = text::is_blank(opening.substr(quote + quotes.size()));
  const size_t summary_end = first_line(first) + (opens_alone ? 2 : 1);
  const bool can_be_cut =
      (quotes == R"(""")" || quotes == "'''") && summary_end <= last_line(first);
  body.lines.begin = can_be_cut ? summary_end : last_line(first) + 1;
  if (can_be_cut) body.comment = text::concat(indent, quotes, "  # ");
  return body;
}

}  // namespace

std::vector<Body> find_bodies(const Document& document, const SyntaxTree& tree, Language language) {
  std::vector<Body> bodies;
  tree.walk([&](TSNode node) {
    const text::LineRange lines{first_line(node), last_line(node) + 1};
    if (lines.size() == 1) return false;
    const NodeRole role = role_of(node);
    const bool routine = role == NodeRole::kFunction ||
                         (role == NodeRole::kLambda && lines.size() <= kLongestRoutineLambda);
    const TSNode block = routine ? field(node, "body") : TSNode{};
    if (ts_node_is_null(block)) return true;
    std::optional<Body> body = language == Language::kPython ? indented_body(document, block)
                                                             : braced_body(document, block);
    if (!body) return true;
    body->function = lines;
    bodies.push_back(std::move(*body));
    return false;
  });
  return bodies;
}

}  // namespace ctxfold::fold
