#include "fold/json/notation.h"

#include <algorithm>

#include "fold/budget.h"
#include "fold/draft.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

using Id = JsonTree::Id;

constexpr std::string_view kRowsOf = " rows of ";
constexpr size_t kShortestCutString = 160;
constexpr size_t kShortestCutEvidence = 600;
// With less room, an array or object is only counted.
constexpr size_t kLeastRoomToOpen = 160;
constexpr size_t kWidestLine = 400;

// The start of a string's content, ending between escapes.
std::string_view whole_escapes(std::string_view start) {
  size_t at = 0;
  while (at < start.size()) {
    size_t length = 1;
    if (start[at] == '\\') length = start.substr(at + 1).starts_with('u') ? 6 : 2;
    if (at + length > start.size()) break;
    at += length;
  }
  return start.substr(0, at);
}

class Writer {
 public:
  Writer(const Document& document, const JsonTree& tree, const JsonEvidence& evidence,
         const JsonLimits& limits)
      : document_(document), tree_(tree), evidence_(evidence), limits_(limits) {}

  JsonView write(Id root) && {
    is_stream_ = root == JsonTree::kStream;
    write_value(root, limits_.bytes, false);
    return std::move(view_);
  }

 private:
  bool holds_evidence(Id begin, Id end) const {
    return limits_.evidence > 0 && evidence_.is_among(begin, end);
  }

  void write_value(Id id, size_t room, bool in_row) {
    if (tree_.is_scalar(id)) return write_scalar(id, room);
    if (tree_.compact_size(id) <= 3 * kMarkCost) return tree_.write_compact(id, out_);
    if (holds_evidence(id, id + 1)) room = std::max(room, kShortestCutEvidence);
    Layout layout;
    if (room >= kLeastRoomToOpen || holds_evidence(id, tree_.after(id)) ||
        evidence_.is_on_floor(tree_.raw(id))) {
      JsonLimits limits = limits_;
      limits.bytes = room;
      layout = lay_out(tree_, evidence_, id, limits, !in_row);
    } else {
      layout.children = tree_.children(id);
      layout.kept.resize(layout.children.size());
      layout.rated = evidence_.rate(tree_, layout.children, 0);
    }
    if (view_.trace.empty()) view_.trace = layout.trace;
    const bool was_in_record = in_record_;
    in_record_ = in_record_ || (limits_.is_data && holds_records(tree_, id));
    if (layout.pattern) {
      write_table(layout);
    } else {
      if (id != JsonTree::kStream) out_ += tree_.is_object(id) ? '{' : '[';
      write_children(id, layout, in_row);
      if (id != JsonTree::kStream) out_ += tree_.is_object(id) ? '}' : ']';
    }
    in_record_ = was_in_record;
  }

  void write_scalar(Id id, size_t room) {
    const std::string_view content = without_quotes(tree_.raw(id));
    std::string_view shown = content;
    const bool required = content.size() > room && holds_evidence(id, id + 1);
    room = std::max(room, required ? kShortestCutEvidence : kShortestCutString);
    if (content.size() - std::min(content.size(), 2 * kMarkCost) > room)
      shown = text::first_bytes(shown, room);
    if (shown.size() > limits_.string_characters)
      shown = text::first_characters(shown, limits_.string_characters);
    if (!tree_.is_string(id) || shown.size() + kMarkCost >= content.size() ||
        evidence_.is_on_floor(content)) {
      out_ += tree_.raw(id);
      return;
    }
    shown = whole_escapes(shown);
    text::append(out_, '"', shown);
    write_mark(content, content, text::counted(content.size() - shown.size(), "more byte"));
    out_ += '"';
  }

  void write_children(Id id, const Layout& layout, bool in_row) {
    const bool wraps = !in_row && !is_stream_ && tree_.compact_size(id) > kWidestLine;
    for (size_t i = 0; i < layout.children.size(); ++i) {
      const Id child = layout.children[i];
      if (i > 0 && id != JsonTree::kStream) out_ += ',';
      if (i > 0 && (id == JsonTree::kStream || (wraps && tree_.after(child) > child + 1)))
        out_ += '\n';
      if (!layout.kept[i]) {
        i = write_gap(layout, i, tree_.is_object(id) ? "key" : "item");
        continue;
      }
      if (tree_.is_object(id)) text::append(out_, tree_.key(child), ':');
      write_value(child, layout.share, in_row);
    }
  }

  void write_table(const Layout& layout) {
    view_.has_table = true;
    text::append(out_, '[', layout.children.size(), kRowsOf);
    write_pattern(*layout.pattern, layout.share);
    out_ += '\n';
    std::vector<Id> cells;
    for (size_t i = 0; i < layout.children.size(); ++i) {
      cells.clear();
      collect_cells(tree_, *layout.pattern, layout.children[i], cells);
      if (cells.empty()) break;
      if (!layout.kept[i]) {
        i = write_gap(layout, i, "row");
        cells.clear();
      }
      for (size_t column = 0; column < cells.size(); ++column) {
        if (column > 0) out_ += ',';
        if (cells[column] != kAbsent) write_value(cells[column], layout.share, true);
      }
      out_ += '\n';
    }
    out_ += ']';
  }

  void write_pattern(const Pattern& pattern, size_t room) {
    // A constant stays whole if the host would show it in any row.
    const auto is_on_floor = [&](Id value) { return evidence_.is_on_floor(tree_.raw(value)); };
    out_ += '{';
    for (const Slot& slot : pattern) {
      text::append(out_, &slot == pattern.data() ? "" : ",", slot.key, ':');
      if (slot.kind == Slot::Kind::kCell) out_ += '?';
      if (slot.kind == Slot::Kind::kConstant)
        write_value(std::ranges::max(slot.values, {}, is_on_floor), room, true);
      if (slot.kind == Slot::Kind::kObject) write_pattern(slot.slots, room);
    }
    out_ += '}';
  }

  // Marks the run of children left out from `first` on, and returns its last.
  size_t write_gap(const Layout& layout, size_t first, std::string_view noun) {
    size_t end = first;
    for (; end < layout.children.size() && !layout.kept[end]; ++end) {
      const std::string_view value = tree_.raw(layout.children[end]);
      if (!layout.rated.rows[end].is_routine) view_.omitted.push_back(lines_of(value, value));
    }
    const std::string unusual = layout.rated.describe(first, end);
    const std::string note =
        text::concat(text::counted(end - first, noun), unusual.empty() ? "" : "; ", unusual);
    const Id child = layout.children[first];
    write_mark(tree_.key(child).empty() ? tree_.raw(child) : tree_.key(child),
               tree_.raw(layout.children[end - 1]), note);
    return end - 1;
  }

  text::LineRange lines_of(std::string_view from, std::string_view to) const {
    const auto line_of = [&](const char* byte) {
      return document_.lines().line_at(static_cast<size_t>(byte - document_.text().data()));
    };
    return {line_of(from.data()), line_of(&to.back()) + 1};
  }

  void write_mark(std::string_view from, std::string_view to, std::string_view note) {
    out_ += gap_mark(document_, lines_of(from, to), note);
    if (!in_record_) view_.omitted.push_back(lines_of(from, to));
    view_.has_gap = true;
  }

  const Document& document_;
  const JsonTree& tree_;
  const JsonEvidence& evidence_;
  const JsonLimits& limits_;
  bool is_stream_ = false;
  bool in_record_ = false;  // of uniform data
  JsonView view_;
  std::string& out_ = view_.text;
};

// Removes a string, or else one character.
std::string_view take_token(std::string_view& text) {
  const std::string_view token =
      text.substr(0, text[0] == '"' ? text::json_string_length(text) : 1);
  text.remove_prefix(token.size());
  return token;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string_view take_cell(std::string_view& row) {
  const std::string_view start = row;
  for (int depth = 0; !row.empty() && (depth > 0 || row[0] != ',');) {
    const char c = take_token(row)[0];
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
  }
  const std::string_view cell = start.substr(0, start.size() - row.size());
  text::consume(row, ",");
  return cell;
}

void fill_pattern(std::string_view pattern, std::string_view& view, std::string& json) {
  std::optional<std::string_view> row;
  size_t key_start = 0;
  while (!pattern.empty()) {
    const std::string_view token = take_token(pattern);
    if (token[0] == '"') key_start = json.size();
    if (token != "?") {
      json += token;
      continue;
    }
    if (!row) row = take_line(view);
    const std::string_view cell = take_cell(*row);
    json += cell;
    if (!cell.empty()) continue;
    json.resize(key_start);
    if (!text::consume(pattern, ",") && json.ends_with(',')) json.pop_back();
  }
}

}  // namespace

JsonView write_notation(const Document& document, const JsonTree& tree, Id root,
                        const JsonEvidence& evidence, const JsonLimits& limits) {
  return Writer(document, tree, evidence, limits).write(root);
}

std::optional<std::string> read_notation(std::string_view view) {
  std::string json;
  int depth = 0;
  for (view = text::trim_right(view); !view.empty();) {
    const std::string_view token = take_token(view);
    if (token == "\n") {
      if (depth == 0) json += ',';
      continue;
    }
    json += token;
    if (token == "[" || token == "{") ++depth;
    if (token == "]" || token == "}") --depth;
    std::string_view table = view;
    const auto rows = token == "[" ? text::consume_number(table) : std::nullopt;
    if (!rows || !text::consume(table, kRowsOf)) continue;
    if (*rows > JsonTree::kMostValues) return std::nullopt;
    const std::string_view pattern = take_line(table);
    for (size_t row = 0; row < *rows; ++row) {
      if (row > 0) json += ',';
      fill_pattern(pattern, table, json);
    }
    view = table;
  }
  return json;
}

}  // namespace ctxfold::fold
