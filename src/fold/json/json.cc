// JSON: without whitespace and with like objects as tables; when large, cut down to its evidence
// and a sample. No value is respelled.
#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "fold/budget.h"
#include "fold/gate.h"
#include "fold/json/notation.h"
#include "fold/strategy.h"
#include "text/json_tree.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// Whether most of a value lies in sequences of like records: the elements of an
// array, or the members of a map. A manifest or a single resource is not uniform.
bool is_uniform_data(const text::JsonTree& tree, text::JsonTree::Id root) {
  size_t bytes = 0;
  for (auto id = root; id < tree.after(root);) {
    const bool is_sequence = !tree.is_scalar(id) && holds_records(tree, id);
    bytes += is_sequence ? tree.compact_size(id) : 0;
    id = is_sequence ? tree.after(id) : id + 1;
  }
  return 2 * bytes >= tree.compact_size(root);
}

// Whether much of the JSON is what people wrote, as in a list of comments.
bool is_thread(const text::JsonTree& tree) {
  size_t bytes = 0;
  for (text::JsonTree::Id id = 1; id < tree.size(); ++id) {
    if (tree.is_string(id) && text::contains(tree.raw(id), " ") &&
        text::is_one_of(text::without_quotes(tree.key(id)), "body comment text content"))
      bytes += tree.raw(id).size();
  }
  return 10 * bytes > tree.compact_size(text::JsonTree::kStream);
}

// Agents come back for the ids and paths in smaller views, so those hide nothing.
constexpr size_t kLargestWholeView = 10'000;
constexpr size_t kFoldedBytes = 6'500;
// All evidence is shown if that fits, with a note and a marker, in what a host lets through.
constexpr size_t kLargestView = 47'000;
// More values than this cannot.
constexpr size_t kMostEvidence = kLargestView / 8;
constexpr size_t kMostOutliers = kLargestView / kMarkCost;
// Where some evidence has to go anyway, the model will retrieve, and a smaller sample does.
constexpr size_t kLargestSampledView = 24'000;
// A smaller file is likely to be configuration, which an agent edits by its exact lines.
constexpr size_t kSmallestDataFile = 8'000;
constexpr size_t kLargestLosslessInput = 4 << 20;

constexpr std::string_view kTableNote =
    "each row fills the ? of its pattern in order; an empty cell is an absent key";

class Json final : public Content {
 public:
  Json(const Document& document, const Request& request, JsonTree tree, JsonTree::Id root)
      : document_(document), request_(request), tree_(std::move(tree)), root_(root) {}

  std::optional<Draft> lossless() override {
    if (tree_.compact_size(root_) > kLargestLosslessInput) return std::nullopt;
    JsonView view = write_notation(document_, tree_, root_, {}, {});
    whole_size_ = view.text.size();
    return to_draft(std::move(view));
  }

  bool round_trips(std::string_view view) override {
    text::consume(view, text::concat('[', kTableNote, "]\n"));
    const std::optional<std::string> read = read_notation(view);
    std::string compact;
    tree_.write_compact(root_, compact);
    return read == compact ||
           (root_ == JsonTree::kStream && read == compact.substr(1, compact.size() - 2));
  }

  std::optional<Draft> lossy() override {
    const Settings& settings = request_.settings;
    JsonLimits limits{.rows = settings.max_rows.value_or(kUnlimited),
                      .string_characters = settings.max_cell_chars.value_or(kUnlimited)};
    if (whole_size_.value_or(tree_.compact_size(root_)) > request_.scaled(kLargestWholeView) ||
        request_.is_cut()) {
      limits.bytes = std::min(request_.room() / 2, request_.scaled(kFoldedBytes));
    } else if (!is_capped()) {
      return std::nullopt;
    }
    limits.is_data = is_noise();
    JsonView view = write_with_evidence(limits);
    if (!view.has_gap) return std::nullopt;
    return to_draft(std::move(view));
  }

  bool is_data() const override {
    return root_ == JsonTree::kStream || document_.text().size() >= kSmallestDataFile;
  }

  bool is_noise() const override {
    const bool is_stream_on_file =
        root_ == JsonTree::kStream && request_.purpose == calls::Purpose::kFile;
    return request_.prints_data(document_.text().size()) && is_uniform_data(tree_, root_) &&
           (is_stream_on_file || !is_thread(tree_));
  }
  bool is_capped() const override {
    return request_.settings.max_rows || request_.settings.max_cell_chars;
  }

 private:
  // Records that are no noise stay wherever the host would show them.
  std::vector<std::string_view> find_floor() const {
    std::vector<std::string_view> floor;
    if (may_drop_lines(*this, request_)) return floor;
    for (const text::LineRange lines : host_lines_in(document_, request_))
      floor.push_back(document_.lines().slice(lines));
    return floor;
  }

  // Outliers give way first, then failures and matches.
  JsonView write_with_evidence(JsonLimits limits) const {
    const JsonEvidence evidence(tree_, request_.query, find_floor());
    size_t largest = std::min(kLargestView, request_.scaled(kLargestView));
    if (request_.is_cut()) largest = limits.is_data ? request_.room() : request_.most_bytes();
    limits.evidence = kMostEvidence;
    limits.outliers = kMostOutliers;
    while (true) {
      JsonView view = write_notation(document_, tree_, root_, evidence, limits);
      const bool fits =
          view.text.size() <= largest && text::count_lines(view.text) <= kMostViewLines;
      if (fits || limits.evidence == 0) return view;
      if (std::exchange(limits.outliers, 0) > 0) continue;
      limits.evidence = std::min(limits.evidence / 3, kSampledEvidence);
      largest = std::min(largest, kLargestSampledView);
      if (limits.bytes != kUnlimited) limits.bytes -= limits.bytes / 4;
    }
  }

  Draft to_draft(JsonView view) const {
    Draft draft;
    if (view.has_table) draft.note(std::string(kTableNote));
    draft.recode(document_.size(), std::move(view.text));
    draft.omitted = std::move(view.omitted);
    draft.trace = std::move(view.trace);
    return draft;
  }

  const Document& document_;
  const Request& request_;
  JsonTree tree_;
  JsonTree::Id root_;
  std::optional<size_t> whole_size_;
};

// Whether a line near the top starts a second value, which spares parsing a stream twice.
bool has_second_value(const Document& document) {
  constexpr size_t kLinesToTry = 8;
  for (size_t line = 1; line < std::min(document.size(), kLinesToTry); ++line) {
    if (document[line - 1].ends_with('}') && document[line].starts_with('{')) return true;
  }
  return false;
}

std::unique_ptr<Content> recognise(const Document& document, const Request& request, bool stream) {
  const std::string_view source = text::trim_right(document.text());
  if (!starts_like_json(source) || (source.back() != '}' && source.back() != ']')) return nullptr;
  if (!stream && has_second_value(document)) return nullptr;
  JsonTree tree(source);
  if (tree.end() != source.size() || stream != (tree.after(1) < tree.size())) return nullptr;
  return std::make_unique<Json>(document, request, std::move(tree), stream ? JsonTree::kStream : 1);
}

}  // namespace

bool starts_like_json(std::string_view text) {
  text = text::trim_left(text.substr(0, 256));
  const bool is_object = text::consume(text, "{");
  if (!is_object && !text::consume(text, "[")) return false;
  text = text::trim_left(text);
  return !text.empty() &&
         text::contains(is_object ? "\"}" : "\"[]{-0123456789tfnNI", text.substr(0, 1));
}

std::unique_ptr<Content> recognise_json(const Document& document, const Request& request) {
  return recognise(document, request, false);
}

std::unique_ptr<Content> recognise_ndjson(const Document& document, const Request& request) {
  return recognise(document, request, true);
}

}  // namespace ctxfold::fold
