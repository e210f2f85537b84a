#pragma once

#include <algorithm>
#include <vector>

#include "fold/records.h"
#include "text/json_tree.h"
#include "text/query.h"

namespace ctxfold::fold {

using text::JsonTree;
using text::without_quotes;

// The values that a folded view has to show: those that report a failure or match the query.
class JsonEvidence {
 public:
  JsonEvidence() = default;
  JsonEvidence(const JsonTree& tree, const text::Query& query);

  // The most failures that are shown where all would be too common to tell rows apart.
  static constexpr size_t kSample = 64;

  // Of failures or of matches, whichever are more.
  size_t count() const { return std::max(failures_.size(), matches_.size()); }

  // Requires no more than `most` failures, of as many kinds as possible, and as many matches, those
  // of the rarest terms first.
  void limit(size_t most);

  // Looks at the values [begin, end).
  bool is_required(JsonTree::Id begin, JsonTree::Id end) const;

  // Sets `required` and `fails` in the rows of a container's children.
  void require(const JsonTree& tree, const std::vector<JsonTree::Id>& children,
               std::vector<Row>& rows) const;

 private:
  std::vector<JsonTree::Id> failures_;
  std::vector<Row> failure_kinds_;
  std::vector<JsonTree::Id> matches_;
  std::vector<JsonTree::Id> required_failures_;
  std::vector<JsonTree::Id> required_matches_;
};

// One row for each of some values, shaped by the scalars near its top.
RatedRecords rate_values(const JsonTree& tree, const std::vector<JsonTree::Id>& values);

}  // namespace ctxfold::fold
