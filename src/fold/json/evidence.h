#pragma once

#include <vector>

#include "fold/json/tree.h"
#include "fold/rows.h"
#include "text/query.h"

namespace ctxfold::fold {

// The values that a folded view has to show: those that report a failure or match the query.
class JsonEvidence {
 public:
  JsonEvidence() = default;
  JsonEvidence(const JsonTree& tree, const text::Query& query);

  // Requires no more than `most` failures, of as many kinds as possible, and as many matches.
  void limit(size_t most);

  // Both look at the values [begin, end).
  bool is_required(JsonTree::Id begin, JsonTree::Id end) const;
  bool has_failure(JsonTree::Id begin, JsonTree::Id end) const;

 private:
  std::vector<JsonTree::Id> failures_;
  std::vector<Row> failure_kinds_;
  std::vector<JsonTree::Id> matches_;
  std::vector<JsonTree::Id> required_;
};

// One row for each of some values, shaped by the scalars near its top.
std::vector<Row> rate_values(const JsonTree& tree, const std::vector<JsonTree::Id>& values);

}  // namespace ctxfold::fold
