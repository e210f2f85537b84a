// Decides how much of one array or object to show, and whether as a table.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fold/records.h"
#include "text/json_tree.h"
#include "text/query.h"

namespace ctxfold::fold {

using text::JsonTree;
using text::without_quotes;

// One key of the objects in an array.
struct Slot {
  enum class Kind {
    kCell,      // each row gives its value, if it has the key
    kConstant,  // every object has the same value
    kObject,    // every object has an object here, described by `slots`
  };
  Kind kind = Kind::kCell;
  std::string_view key;
  std::vector<JsonTree::Id> values;
  std::vector<Slot> slots;
};

// What the objects of an array have in common, so that it can be said once.
using Pattern = std::vector<Slot>;

// Empty unless the values are objects that mostly share their keys, in one order.
std::optional<Pattern> find_pattern(const JsonTree& tree, std::span<const JsonTree::Id> objects,
                                    size_t depth = 1);

inline constexpr JsonTree::Id kAbsent = JsonTree::kStream;

// Appends an object's value for each cell of its pattern, or kAbsent.
void collect_cells(const JsonTree& tree, const Pattern& pattern, JsonTree::Id object,
                   std::vector<JsonTree::Id>& cells);

// The bytes that the pattern takes when written.
size_t pattern_size(const JsonTree& tree, const Pattern& pattern);

// The values that a folded view has to show: those that report a failure or match the query, and
// the floor, which is the source that the host alone would show.
class JsonEvidence {
 public:
  JsonEvidence() = default;
  JsonEvidence(const JsonTree& tree, const text::Query& query, std::vector<std::string_view> floor);

  // Whether a failure or a rare match is among the values [begin, end).
  bool is_among(JsonTree::Id begin, JsonTree::Id end) const;
  bool is_on_floor(std::string_view source) const;

  // One row for each value, shaped by the scalars near its top. Those on the floor are required,
  // and up to `most` others.
  RatedRecords rate(const JsonTree& tree, const std::vector<JsonTree::Id>& values,
                    size_t most) const;

 private:
  std::vector<JsonTree::Id> failures_;
  std::vector<JsonTree::Id> matches_;
  std::vector<uint64_t> hits_;  // of each match
  std::vector<JsonTree::Id> rare_matches_;
  std::vector<std::string_view> floor_;
};

inline constexpr size_t kUnlimited = SIZE_MAX;
inline constexpr size_t kSampledEvidence = 64;  // where there is too much of it

struct JsonLimits {
  size_t bytes = kUnlimited;  // an aim, which evidence may exceed
  size_t rows = kUnlimited;
  size_t string_characters = kUnlimited;
  size_t outliers = 0;   // up to this many in one container are all kept, whatever the aim
  size_t evidence = 0;   // likewise for failures and matches, of which more are sampled
  bool is_data = false;  // its usual records are routine
};

struct Layout {
  std::vector<JsonTree::Id> children;
  std::vector<bool> kept;
  RatedRecords rated;  // if some children are not kept
  std::optional<Pattern> pattern;
  size_t share = kUnlimited;  // the bytes that each child, or each cell of a table, may take
  std::string trace;
};

// Whether it is an array of several elements, or a map of many like members.
bool holds_records(const JsonTree& tree, JsonTree::Id container);

Layout lay_out(const JsonTree& tree, const JsonEvidence& evidence, JsonTree::Id container,
               const JsonLimits& limits, bool may_be_table);

}  // namespace ctxfold::fold
