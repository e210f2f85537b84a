#include "fold/json/layout.h"

#include <algorithm>
#include <utility>

#include "fold/budget.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

using Id = JsonTree::Id;

constexpr size_t kFewestRows = 3;
// Rows cannot hold tables, so larger ones are better written as objects that can.
constexpr size_t kWidestRow = 6000;
constexpr size_t kLargeSaving = 4000;
// Objects with no more members are records, whose keys are all shown. Larger ones may be maps.
constexpr size_t kMostRecordMembers = 24;
// What a long value is reckoned at when choosing between more rows and more of each.
constexpr size_t kShortenedValue = 200;

std::span<const Id> between(const std::vector<Id>& sorted, Id begin, Id end) {
  return {std::ranges::lower_bound(sorted, begin), std::ranges::lower_bound(sorted, end)};
}

bool is_failure(const JsonTree& tree, Id id) {
  const std::string_view name = without_quotes(tree.key(id));
  if (tree.is_scalar(id)) return reports_failure(name, without_quotes(tree.raw(id)));
  return tree.after(id) > id + 1 && reports_failure(name, "{…}");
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

class Planner {
 public:
  Planner(const JsonTree& tree, const JsonEvidence& evidence, Id container)
      : tree_(tree), evidence_(evidence), container_(container) {
    layout_.children = tree.children(container);
    layout_.kept.assign(count(), true);
  }

  Layout plan(const JsonLimits& limits, bool may_be_table) && {
    if (may_be_table && tree_.is_array(container_) && count() >= kFewestRows &&
        tree_.compact_size(container_) / count() <= kWidestRow) {
      layout_.pattern = find_pattern(tree_, layout_.children);
      drop_pattern_unless_it_pays();
    }
    size_t ceiling = tree_.is_array(container_) ? limits.rows : kUnlimited;
    const bool too_large = limits.bytes != kUnlimited && size_of_kept(kUnlimited) > limits.bytes;
    if (too_large) ceiling = std::min(ceiling, affordable_rows(limits.bytes));
    if (ceiling < count()) {
      choose(ceiling, limits);
      drop_pattern_unless_it_pays();
    }
    if (too_large) share_out(limits.bytes);
    return std::move(layout_);
  }

 private:
  size_t count() const { return layout_.children.size(); }

  // Visits the size of each part that takes a share of the budget: a cell, or else a child. Returns
  // the size of what stands between them.
  template <typename Visit>
  size_t for_each_part(Visit visit) const {
    size_t frames = layout_.pattern ? pattern_size(tree_, *layout_.pattern) : 0;
    std::vector<Id> cells;
    for (size_t i = 0; i < count(); ++i) {
      if (!layout_.kept[i]) continue;
      const Id child = layout_.children[i];
      cells.clear();
      layout_.pattern ? collect_cells(tree_, *layout_.pattern, child, cells)
                      : cells.push_back(child);
      frames += tree_.key(child).size() + cells.size();
      for (const Id cell : cells) visit(cell == kAbsent ? 0 : tree_.compact_size(cell));
    }
    return frames;
  }

  size_t size_of_kept(size_t widest_part) const {
    size_t bytes = 0;
    const size_t frames = for_each_part([&](size_t size) { bytes += std::min(size, widest_part); });
    return bytes + frames;
  }

  void drop_pattern_unless_it_pays() {
    if (!layout_.pattern) return;
    size_t plain = 0;
    for (size_t i = 0; i < count(); ++i)
      plain += layout_.kept[i] ? tree_.compact_size(layout_.children[i]) : 0;
    // Rows are harder to read than objects, so they have to save a good share or many bytes.
    if (size_of_kept(kUnlimited) + kMarkCost + std::min(plain / 6, kLargeSaving) > plain)
      layout_.pattern.reset();
  }

  size_t affordable_rows(size_t budget) const {
    const bool is_object = tree_.is_object(container_);
    // An element that is no row of cells needs room to show its own members.
    const size_t bytes =
        size_of_kept(layout_.pattern || is_object ? kShortenedValue / 2 : 5 * kShortenedValue);
    if (bytes <= budget) return count();
    const size_t row = bytes / count() + (is_object ? 1 : kMarkCost / 2);
    if (is_object) return std::max(kMostRecordMembers, budget / row);
    return std::max(budget >= kFewestRows * kShortenedValue ? kFewestRows : 1, budget / row);
  }

  void choose(size_t ceiling, const JsonLimits& limits) {
    layout_.rated = evidence_.rate(tree_, layout_.children, limits.evidence);
    std::vector<Row>& rows = layout_.rated.rows;
    // What the host would show is a sample already.
    const auto is_on_floor = [&](Id child) { return evidence_.is_on_floor(tree_.raw(child)); };
    if (std::cmp_greater_equal(std::ranges::count_if(layout_.children, is_on_floor), ceiling)) {
      for (size_t i = 0; i < count(); ++i) layout_.kept[i] = rows[i].required;
      return;
    }
    // Between members and short elements, marks would take more room than what they leave out.
    if (tree_.is_object(container_) || tree_.compact_size(container_) / count() < kMarkCost) {
      const size_t run = ceiling - ceiling / 8;
      for (size_t i = 0; i < run; ++i)
        rows[i < run / 3 ? count() - 1 - i : run - 1 - i].required = true;
      ceiling -= run;
    }
    Selection selection = select_records(rows, ceiling, limits.outliers);
    layout_.kept = std::move(selection.kept);
    layout_.trace = std::move(selection.trace);
  }

  void share_out(size_t budget) {
    std::vector<size_t> sizes;
    const size_t frames = for_each_part([&](size_t size) { sizes.push_back(size); });
    layout_.share =
        std::min(budget, fair_share(std::move(sizes), budget - std::min(frames, budget / 2)));
  }

  const JsonTree& tree_;
  const JsonEvidence& evidence_;
  Id container_;
  Layout layout_;
};

}  // namespace

JsonEvidence::JsonEvidence(const JsonTree& tree, const text::Query& query,
                           std::vector<std::string_view> floor)
    : floor_(std::move(floor)) {
  for (Id id = 1; id < tree.size(); ++id) {
    if (is_failure(tree, id)) failures_.push_back(id);
    const uint64_t terms =
        query.hits(tree.key(id)) | (tree.is_scalar(id) ? query.hits(tree.raw(id)) : 0);
    if (terms == 0) continue;
    matches_.push_back(id);
    hits_.push_back(terms);
  }
  const std::vector<bool> rare =
      text::telling_matches(hits_, std::max<size_t>(kMostMatchesOfARareTerm, tree.size() / 100));
  for (size_t i = 0; i < matches_.size(); ++i) {
    if (rare[i]) rare_matches_.push_back(matches_[i]);
  }
}

bool JsonEvidence::is_among(Id begin, Id end) const {
  return !between(failures_, begin, end).empty() || !between(rare_matches_, begin, end).empty();
}

bool JsonEvidence::is_on_floor(std::string_view source) const {
  return std::ranges::any_of(floor_, [&](std::string_view shown) {
    return shown.data() < source.data() + source.size() &&
           source.data() < shown.data() + shown.size();
  });
}

RatedRecords JsonEvidence::rate(const JsonTree& tree, const std::vector<Id>& values,
                                size_t most) const {
  constexpr size_t kLevels = 3;
  RatedRecords rated = rate_records(values.size(), [&](size_t record, const FieldVisitor& visit) {
    visit_scalars(tree, values[record], 0, kLevels, visit);
  });
  std::vector<uint64_t> hits(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    Row& row = rated.rows[i];
    row.required = is_on_floor(tree.raw(values[i]));
    // "status": 500 may be followed by a message that no other row has.
    for (const Id failure : between(failures_, values[i], tree.after(values[i]))) {
      row.fails = true;
      row.shape += shape_of_text(tree.raw(failure));
    }
    for (const Id& match : between(matches_, values[i], tree.after(values[i])))
      hits[i] |= hits_[&match - matches_.data()];
  }
  require_evidence(rated.rows, hits, most, std::min(most, kSampledEvidence));
  return rated;
}

bool holds_records(const JsonTree& tree, Id container) {
  size_t children = 0;
  size_t alike = 0;
  std::string_view previous_key;
  for (auto child = container + 1; child < tree.after(container); child = tree.after(child)) {
    const bool has_members = tree.is_object(child) && tree.after(child) > child + 1;
    const std::string_view first_key = has_members ? tree.key(child + 1) : std::string_view();
    // A map of versions to dates has like values too, under keys that are no names.
    const bool is_entry =
        !has_members && tree.is_object(container) && text::is_digit(tree.key(child)[1]);
    alike += is_entry || (has_members && first_key == previous_key) ? 1 : 0;
    previous_key = first_key;
    ++children;
  }
  if (tree.is_array(container)) return children >= kFewestRows;
  return children >= kMostRecordMembers && 2 * alike >= children;
}

Layout lay_out(const JsonTree& tree, const JsonEvidence& evidence, Id container,
               const JsonLimits& limits, bool may_be_table) {
  return Planner(tree, evidence, container).plan(limits, may_be_table);
}

}  // namespace ctxfold::fold
