#include "text/json_tree.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::text {
namespace {

constexpr size_t kWidestInlineValue = 400;

// Calls visit(offset) for each bracket and comma outside strings.
template <typename Visit>
void for_each_json_mark(std::string_view json, Visit visit) {
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') at += json_string_length(json.substr(at)) - 1;
    if (c == ',' || c == '[' || c == ']' || c == '{' || c == '}') visit(at);
  }
}

// Marks the opening brackets of values too wide for a line. Empty unless the brackets make up
// exactly one value.
std::vector<bool> find_wide_values(std::string_view json) {
  std::vector<bool> wide(json.size());
  std::vector<uint32_t> open;
  bool balanced = true;
  for_each_json_mark(json, [&](size_t at) {
    const char c = json[at];
    if (at > 0 && open.empty()) {
      balanced = false;
    } else if (c == '[' || c == '{') {
      open.push_back(static_cast<uint32_t>(at));
    } else if (c != ',') {
      balanced = balanced && json[open.back()] == (c == ']' ? '[' : '{');
      wide[open.back()] = at - open.back() >= kWidestInlineValue;
      open.pop_back();
    }
  });
  if (!balanced || !open.empty()) wide.clear();
  return wide;
}

}  // namespace

// Turns the parser's events into nodes. The parser tells where a string or number ends; every
// token starts at the first byte after the one before that is no space or separator.
class JsonTree::Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(JsonTree& tree, size_t most_values)
      : source_(tree.source_),
        nodes_(tree.nodes_),
        stream_(source_.data(), source_.size()),
        most_values_(most_values) {
    nodes_.push_back({.compact_size = 1, .after = 1});
  }

  std::string read_document() {
    constexpr unsigned kFlags = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream_, *this);
    if (result) return "";
    if (result.Code() != rapidjson::kParseErrorTermination) {
      return concat("invalid JSON on line ",
                    std::ranges::count(source_.substr(0, result.Offset()), '\n') + 1, ": ",
                    rapidjson::GetParseError_En(result.Code()));
    }
    return open_.size() > kDeepest
               ? concat("the JSON nests deeper than the limit of ", kDeepest, " levels")
               : concat("the JSON has more than the limit of ", most_values_, " values");
  }

  void read_stream() {
    constexpr unsigned kFlags = rapidjson::kParseIterativeFlag |
                                rapidjson::kParseNumbersAsStringsFlag |
                                rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNanAndInfFlag;
    rapidjson::Reader reader;
    while (true) {
      rapidjson::SkipWhitespace(stream_);
      if (stream_.Peek() != '[' && stream_.Peek() != '{') break;
      if (reader.Parse<kFlags>(stream_, *this).IsError()) break;
      nodes_[kStream].end = position_;
      nodes_[kStream].after = static_cast<Id>(nodes_.size());
    }
    nodes_.resize(nodes_[kStream].after);
  }

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  bool Default() {
    if (!open()) return false;
    position_ = static_cast<uint32_t>(stream_.Tell());
    nodes_.back().compact_size = position_ - nodes_.back().begin;
    return close();
  }
  bool Key(const char* /*text*/, unsigned /*length*/, bool /*copy*/) {
    key_begin_ = next_token();
    key_end_ = position_ = static_cast<uint32_t>(stream_.Tell());
    return true;
  }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(unsigned members) { return EndArray(members); }
  bool EndArray(unsigned elements) {
    position_ = next_token() + 1;
    nodes_[open_.back()].compact_size += elements == 0 ? 1 : 0;
    return close();
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

 private:
  uint32_t next_token() const {
    uint32_t at = position_;
    while (true) {
      while (is_space(source_[at]) || source_[at] == ',' || source_[at] == ':') ++at;
      if (source_[at] != '/') return at;
      at = static_cast<uint32_t>(skip_json_filler(source_, at));
    }
  }

  bool open() {
    if (open_.size() > kDeepest || nodes_.size() > most_values_) return false;
    const uint32_t begin = next_token();
    open_.push_back(static_cast<Id>(nodes_.size()));
    nodes_.push_back(
        {.begin = begin, .key_begin = key_begin_, .key_end = key_end_, .compact_size = 1});
    key_begin_ = key_end_ = 0;
    position_ = begin + 1;
    return true;
  }

  bool close() {
    Node& node = nodes_[open_.back()];
    open_.pop_back();
    node.end = position_;
    node.after = static_cast<Id>(nodes_.size());
    const uint32_t key_size = node.key_end - node.key_begin;
    nodes_[open_.back()].compact_size += node.compact_size + (key_size > 0 ? key_size + 2 : 1);
    return true;
  }

  std::string_view source_;
  std::vector<Node>& nodes_;
  rapidjson::MemoryStream stream_;
  size_t most_values_;
  std::vector<Id> open_{kStream};
  uint32_t position_ = 0;
  uint32_t key_begin_ = 0;
  uint32_t key_end_ = 0;
};

JsonTree::JsonTree(std::string_view source) : source_(source) {
  Builder(*this, most_values_in(source.size())).read_stream();
}

JsonTree::JsonTree(std::string_view source, size_t most_values, std::string& problem)
    : source_(source) {
  problem = Builder(*this, most_values).read_document();
}

std::vector<JsonTree::Id> JsonTree::children(Id id) const {
  std::vector<Id> found;
  for (Id child = id + 1; child < after(id); child = after(child)) found.push_back(child);
  return found;
}

void JsonTree::write_compact(Id id, std::string& out) const {
  if (id != kStream && compact_size(id) == raw(id).size()) {
    out += raw(id);
    return;
  }
  out += is_object(id) ? '{' : '[';
  for (Id child = id + 1; child < after(id); child = after(child)) {
    if (child > id + 1) out += ',';
    if (is_object(id)) append(out, key(child), ':');
    write_compact(child, out);
  }
  out += is_object(id) ? '}' : ']';
}

size_t json_string_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

size_t skip_json_filler(std::string_view json, size_t offset) {
  for (std::string_view rest = json.substr(offset);;) {
    rest = trim_left(rest);
    const std::string_view closing = consume(rest, "//") ? "\n" : consume(rest, "/*") ? "*/" : "";
    if (closing.empty()) return json.size() - rest.size();
    const size_t end = rest.find(closing);
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + closing.size());
  }
}

std::optional<std::string> json_line_view(std::string_view text) {
  const std::string_view json = trim(without_bom(text));
  if (json.size() <= kWidestInlineValue || (json[0] != '[' && json[0] != '{')) return std::nullopt;
  if ((json.back() != ']' && json.back() != '}') || contains(json, "\n")) return std::nullopt;
  const std::vector<bool> wide = find_wide_values(json);
  if (wide.empty()) return std::nullopt;

  std::string view;
  view.reserve(json.size() + json.size() / 16);
  size_t copied = 0;
  const auto break_before = [&](size_t at) {
    append(view, json.substr(copied, at - copied), '\n');
    copied = at;
  };
  std::vector<bool> inside_wide;
  for_each_json_mark(json, [&](size_t at) {
    const char c = json[at];
    if (c == '[' || c == '{') inside_wide.push_back(wide[at]);
    const bool closes = c == ']' || c == '}';
    if (inside_wide.back()) break_before(closes ? at : at + 1);
    if (closes) inside_wide.pop_back();
  });
  break_before(json.size());
  return view;
}

}  // namespace ctxfold::text
