#include "fold/json/evidence.h"

#include <algorithm>

#include "fold/records.h"
#include "text/digest.h"

namespace ctxfold::fold {
namespace {

using Id = JsonTree::Id;

constexpr size_t kMostMatchesOfATerm = 12;

bool holds_any(const std::vector<Id>& sorted, Id begin, Id end) {
  const auto next = std::ranges::lower_bound(sorted, begin);
  return next != sorted.end() && *next < end;
}

bool is_failure(const JsonTree& tree, Id id) {
  const std::string_view name = without_quotes(tree.key(id));
  if (tree.is_scalar(id)) return reports_failure(name, without_quotes(tree.raw(id)));
  return tree.after(id) > id + 1 && reports_failure(name, "{…}");
}

void visit_scalars(const JsonTree& tree, Id id, uint64_t path, size_t levels,
                   const FieldVisitor& visit) {
  if (tree.is_scalar(id)) return visit(path, tree.raw(id));
  if (levels == 0) return;
  // An array within a record is read by position only as far as a tuple would go.
  constexpr uint64_t kLongestTuple = 16;
  uint64_t position = 0;
  for (Id child = id + 1; child < tree.after(id) && position < kLongestTuple;
       child = tree.after(child)) {
    position += tree.is_array(id) ? 1 : 0;
    visit_scalars(tree, child, text::quick_hash(tree.key(child), path + position), levels - 1,
                  visit);
  }
}

}  // namespace

JsonEvidence::JsonEvidence(const JsonTree& tree, const text::Query& query) {
  std::vector<Id> candidates;
  std::vector<uint64_t> hits;
  for (Id id = 1; id < tree.size(); ++id) {
    if (is_failure(tree, id)) {
      failures_.push_back(id);
      failure_kinds_.push_back({.shape = shape_of_text(tree.raw(id))});
    }
    const uint64_t terms =
        query.hits(tree.key(id)) | (tree.is_scalar(id) ? query.hits(tree.raw(id)) : 0);
    if (terms == 0) continue;
    candidates.push_back(id);
    hits.push_back(terms);
  }
  const std::vector<bool> telling = text::telling_matches(hits, kMostMatchesOfATerm);
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (telling[i]) matches_.push_back(candidates[i]);
  }
}

void JsonEvidence::limit(size_t most) {
  required_ = matches_;
  required_.resize(std::min(most, matches_.size()));
  const Selection chosen = select_records(failure_kinds_, most);
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (chosen.kept[i]) required_.push_back(failures_[i]);
  }
  std::ranges::sort(required_);
}

bool JsonEvidence::is_required(Id begin, Id end) const { return holds_any(required_, begin, end); }

bool JsonEvidence::has_failure(Id begin, Id end) const { return holds_any(failures_, begin, end); }

std::vector<Row> rate_values(const JsonTree& tree, const std::vector<Id>& values) {
  constexpr size_t kLevels = 3;
  return rate_records(values.size(), [&](size_t record, const FieldVisitor& visit) {
    visit_scalars(tree, values[record], 0, kLevels, visit);
  });
}

}  // namespace ctxfold::fold
