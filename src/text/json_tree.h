// JSON read as ranges of its source, so that nothing is ever respelled.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ctxfold::text {

class JsonTree {
 public:
  // Values are numbered in source order, each before its children.
  using Id = uint32_t;
  // An array of the source's top-level values, which has no brackets of its own.
  static constexpr Id kStream = 0;
  // Deeper or larger JSON is not parsed, which bounds recursion over a tree and its memory.
  static constexpr size_t kDeepest = 128;
  static constexpr size_t kMostValues = 8'000'000;
  // A source gives no more values than this, which keeps its tree within a few times its size.
  static constexpr size_t most_values_in(size_t bytes) {
    return std::min(kMostValues, 100'000 + bytes / 10);
  }

  // Reads arrays and objects from the start of `source` for as long as they are valid. NaN and
  // Infinity count as numbers, since Python and others write them.
  explicit JsonTree(std::string_view source);
  // Reads a source that is one value of any kind, with comments and trailing commas allowed, and
  // at most `most_values` values. If it is not, `problem` names the line or the limit.
  JsonTree(std::string_view source, size_t most_values, std::string& problem);

  // Where the last valid top-level value ends.
  size_t end() const { return nodes_[kStream].end; }
  Id size() const { return static_cast<Id>(nodes_.size()); }

  bool is_object(Id id) const { return id != kStream && source_[nodes_[id].begin] == '{'; }
  bool is_array(Id id) const { return id == kStream || source_[nodes_[id].begin] == '['; }
  bool is_string(Id id) const { return id != kStream && source_[nodes_[id].begin] == '"'; }
  bool is_scalar(Id id) const { return !is_object(id) && !is_array(id); }

  // As spelled in the source, with quotes. Only the members of objects have a key.
  std::string_view raw(Id id) const { return slice(nodes_[id].begin, nodes_[id].end); }
  std::string_view key(Id id) const { return slice(nodes_[id].key_begin, nodes_[id].key_end); }

  // The first value that is not within this one.
  Id after(Id id) const { return nodes_[id].after; }
  std::vector<Id> children(Id id) const;

  // Without whitespace.
  size_t compact_size(Id id) const { return nodes_[id].compact_size; }
  void write_compact(Id id, std::string& out) const;

 private:
  class Builder;
  struct Node {
    uint32_t begin, end, key_begin, key_end, compact_size;
    Id after;
  };

  std::string_view slice(size_t begin, size_t end) const {
    return {source_.data() + begin, end - begin};
  }

  std::string_view source_;
  std::vector<Node> nodes_;
};

constexpr std::string_view without_quotes(std::string_view raw) {
  return raw.starts_with('"') ? raw.substr(1, raw.size() - 2) : raw;
}

// The length of the JSON string that `text` starts with, quotes included; all if it has no end.
size_t json_string_length(std::string_view text);

// The first offset from `offset` on that is in neither white space nor a comment.
size_t skip_json_filler(std::string_view json, size_t offset);

// The line view of a long JSON value written on one line: the same bytes, with line breaks between
// the members of each large array or object. Gaps and retrieval both count these lines, so stored
// views depend on this layout and it must not change. Empty for any other text.
std::optional<std::string> json_line_view(std::string_view text);

}  // namespace ctxfold::text
