// Tree-sitter's syntax trees.
#pragma once

#include <tree_sitter/api.h>

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "fold/document.h"

namespace ctxfold::fold {

// The grammars that a document may be written in, likeliest first, by how some of its lines start.
// None for most other text. Only a parse can tell for sure.
std::vector<const TSLanguage*> guess_grammars(const Document& document);

class SyntaxTree {
 public:
  // The parse ends at a syntax error, or where its work is out of proportion to the source.
  SyntaxTree(const TSLanguage* grammar, std::string_view source);

  // Whether the source was parsed to its end and has no syntax error. Only then has it nodes.
  bool is_clean() const { return tree_ && !ts_node_has_error(root()); }
  TSNode root() const { return ts_tree_root_node(tree_.get()); }

  // How far the parse came before it ended or was stopped.
  size_t bytes_parsed() const { return bytes_parsed_; }

  // Visits nodes in source order, without recursion. `visit` returns whether to enter the node.
  void walk(const std::function<bool(TSNode)>& visit) const;

 private:
  std::unique_ptr<TSTree, void (*)(TSTree*)> tree_;
  size_t bytes_parsed_ = 0;
};

}  // namespace ctxfold::fold
