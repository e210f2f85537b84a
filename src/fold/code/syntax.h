// Tree-sitter's syntax trees, and what their nodes mean in any of the languages.
#pragma once

#include <tree_sitter/api.h>

#include <functional>
#include <memory>
#include <string_view>

#include "fold/code/language.h"

namespace ctxfold::fold {

// Larger sources are not parsed.
inline constexpr size_t kLargestSource = 1 << 20;

class SyntaxTree {
 public:
  enum class OnError { kRecover, kStop };

  // The work is limited in proportion to the source. A parse that passes the limit has no nodes.
  SyntaxTree(Language language, std::string_view source, OnError on_error);

  // Whether the source was parsed to its end and has no syntax error.
  bool is_clean() const;

  // How far the parse came before it ended or was stopped.
  size_t bytes_parsed() const { return bytes_parsed_; }

  // Visits nodes in source order, without recursion. `visit` returns whether to enter the node.
  void walk(const std::function<bool(TSNode)>& visit) const;

 private:
  std::unique_ptr<TSTree, void (*)(TSTree*)> tree_;
  size_t bytes_parsed_ = 0;
};

enum class NodeRole {
  kOther,
  kFunction,  // has a name
  kLambda,
  kContainer,  // a class or the like, whose members are declarations
  kType,
  kBinding,  // gives a name to a value, which may be a lambda
};

NodeRole role_of(TSNode node);

// A null node if there is no such field.
TSNode field(TSNode node, std::string_view name);

inline size_t first_line(TSNode node) { return ts_node_start_point(node).row; }
size_t last_line(TSNode node);

}  // namespace ctxfold::fold
