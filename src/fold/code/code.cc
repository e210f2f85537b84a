// Source code that is not a file read: all declarations, without the bodies of routine functions.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "fold/code/syntax.h"
#include "fold/document.h"
#include "fold/signals.h"
#include "fold/strategy.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

// The part of a function that can be left out without breaking its syntax.
struct Body {
  text::LineRange function;
  text::LineRange lines;
  std::string comment;  // what goes before the gap's mark, so that the line is valid code
};

// A longer lambda, such as a test suite or a module's wrapper, holds functions of its own.
constexpr size_t kLongestRoutineLambda = 60;

size_t first_line(TSNode node) { return ts_node_start_point(node).row; }

size_t last_line(TSNode node) {
  const TSPoint end = ts_node_end_point(node);
  return end.row - (end.column == 0 && end.row > first_line(node) ? 1 : 0);
}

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

bool is_python(const SyntaxTree& tree) { return is_type(tree.root(), "module"); }

// The bodies of the outermost functions, in order. Signatures, braces and the summary of a Python
// docstring are not part of them.
std::vector<Body> find_bodies(const Document& document, const SyntaxTree& tree) {
  static const text::WordTable<size_t> most_lines{
      {SIZE_MAX,
       "function_definition function_declaration generator_function_declaration method_definition "
       "method_declaration constructor_declaration function_item"},
      {kLongestRoutineLambda,
       "arrow_function function_expression generator_function func_literal closure_expression "
       "lambda_expression"}};
  std::vector<Body> bodies;
  tree.walk([&](TSNode node) {
    const text::LineRange lines{first_line(node), last_line(node) + 1};
    if (lines.size() == 1) return false;
    const size_t* most = most_lines.find(ts_node_type(node));
    if (most == nullptr || lines.size() > *most) return true;
    constexpr std::string_view kField = "body";
    const TSNode block = ts_node_child_by_field_name(node, kField.data(), kField.size());
    if (ts_node_is_null(block)) return true;
    std::optional<Body> body =
        is_python(tree) ? indented_body(document, block) : braced_body(document, block);
    if (!body) return true;
    body->function = lines;
    bodies.push_back(std::move(*body));
    return false;
  });
  return bodies;
}

// Folding less code would save too little to be worth a parse.
constexpr size_t kSmallestSource = 600;
constexpr size_t kLargestSource = 1 << 20;
constexpr size_t kLongestKeptBody = 5;  // lines that are not empty
// A view with a smaller share of the lines no longer shows what the code is.
constexpr size_t kLeastPercentKept = 5;

class Code final : public Content {
 public:
  Code(const Document& document, const Request& request, SyntaxTree tree)
      : document_(document), request_(request), tree_(std::move(tree)) {}

  std::optional<Draft> lossy() override {
    const std::vector<Body> bodies = find_bodies(document_, tree_);
    std::vector<uint64_t> hits;
    hits.reserve(bodies.size());
    for (const Body& body : bodies)
      hits.push_back(request_.query.hits(document_.lines().slice(body.function)));
    const std::vector<bool> matches =
        text::telling_matches(hits, std::max<size_t>(3, bodies.size() / 2));

    Draft draft;
    size_t hidden = 0;
    for (size_t i = 0; i < bodies.size(); ++i) {
      const Body& body = bodies[i];
      if (matches[i] || !is_long(body) || touches_risk(document_.lines().slice(body.function)))
        continue;
      draft.keep(body.lines.begin);
      draft.gap(body.lines.end, {}, body.comment);
      hidden += body.lines.size();
    }
    draft.keep(document_.size());
    if (hidden == 0 || 100 * (document_.size() - hidden) < kLeastPercentKept * document_.size())
      return std::nullopt;
    draft.marker_comment = is_python(tree_) ? "# " : "// ";
    return draft;
  }

  bool well_formed(std::string_view view) override {
    return SyntaxTree(ts_node_language(tree_.root()), view).is_clean();
  }

 private:
  bool is_long(const Body& body) const {
    size_t filled = 0;
    for (size_t line = body.lines.begin; line < body.lines.end; ++line)
      filled += text::is_blank(document_[line]) ? 0 : 1;
    const bool careful = request_.strength == Strength::kConservative;
    return filled > (careful ? 3 * kLongestKeptBody : kLongestKeptBody);
  }

  const Document& document_;
  const Request& request_;
  SyntaxTree tree_;
};

}  // namespace

std::unique_ptr<Content> recognise_code(const Document& document, const Request& request) {
  if (document.text().size() < kSmallestSource || document.text().size() > kLargestSource)
    return nullptr;
  // What a failing command prints may quote code, but is a report.
  if (request.failed) return nullptr;
  // Source is an answer, so the parse is spared where no view of it would be sent.
  if (!request.folds_answers()) return nullptr;
  for (const TSLanguage* grammar : guess_grammars(document)) {
    SyntaxTree tree(grammar, document.text());
    if (tree.is_clean()) return std::make_unique<Code>(document, request, std::move(tree));
  }
  return nullptr;
}

}  // namespace ctxfold::fold
