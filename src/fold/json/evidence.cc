#include "fold/json/evidence.h"

#include <algorithm>

#include "fold/columns.h"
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

size_t most_children(const JsonTree& tree) {
  size_t most = 0;
  for (Id id = 0; id < tree.size(); ++id) {
    size_t children = 0;
    for (Id child = id + 1; child < tree.after(id); child = tree.after(child)) ++children;
    most = std::max(most, children);
  }
  return most;
}

void visit_scalars(const JsonTree& tree, Id id, uint64_t path, size_t levels,
                   const FieldVisitor& visit) {
  if (tree.is_scalar(id))
    return visit(path, without_quotes(tree.key(id)), without_quotes(tree.raw(id)));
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
  if (candidates.empty()) return;
  const std::vector<bool> rarest = text::telling_matches(hits, kMostMatchesOfATerm);
  const std::vector<bool> rare =
      text::telling_matches(hits, most_telling_matches(most_children(tree)));
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (rarest[i]) matches_.push_back(candidates[i]);
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (rare[i] && !rarest[i]) matches_.push_back(candidates[i]);
  }
}

void JsonEvidence::limit(size_t most) {
  required_matches_ = matches_;
  required_matches_.resize(std::min(most, matches_.size()));
  std::ranges::sort(required_matches_);
  required_failures_.clear();
  for (Row& kind : failure_kinds_) kind.required = false;
  const Selection chosen = select_records(failure_kinds_, most);
  for (size_t i = 0; i < failures_.size(); ++i) {
    if (chosen.kept[i]) required_failures_.push_back(failures_[i]);
  }
}

bool JsonEvidence::is_required(Id begin, Id end) const {
  return holds_any(required_failures_, begin, end) || holds_any(required_matches_, begin, end);
}

void JsonEvidence::require(const JsonTree& tree, const std::vector<Id>& children,
                           std::vector<Row>& rows) const {
  std::vector<size_t> failed;
  std::vector<Row> kinds;
  for (size_t i = 0; i < children.size(); ++i) {
    const Id end = tree.after(children[i]);
    rows[i].required = holds_any(required_matches_, children[i], end);
    rows[i].fails = holds_any(failures_, children[i], end);
    const auto failure = std::ranges::lower_bound(required_failures_, children[i]);
    if (failure == required_failures_.end() || *failure >= end) continue;
    failed.push_back(i);
    // By all its failures: "status": 500 may be followed by a message that no other row has.
    Row& kind = kinds.emplace_back();
    for (auto next = failure; next != required_failures_.end() && *next < end; ++next)
      kind.shape += shape_of_text(tree.raw(*next));
  }
  const bool telling = failed.size() <= most_telling_failures(children.size());
  const Selection chosen = select_records(kinds, telling ? failed.size() : kSample);
  for (size_t i = 0; i < failed.size(); ++i) {
    if (chosen.kept[i]) rows[failed[i]].required = true;
  }
}

RatedRecords rate_values(const JsonTree& tree, const std::vector<Id>& values) {
  constexpr size_t kLevels = 3;
  return rate_records(values.size(), [&](size_t record, const FieldVisitor& visit) {
    visit_scalars(tree, values[record], 0, kLevels, visit);
  });
}

}  // namespace ctxfold::fold
