#include "fold/code/code.h"

#include <algorithm>

#include "fold/code/bodies.h"
#include "fold/code/guess.h"
#include "fold/signals.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

// Folding less code would save too little to be worth a parse.
constexpr size_t kSmallestSource = 600;
constexpr size_t kLongestKeptBody = 5;  // lines that are not empty
// A view with a smaller share of the lines no longer shows what the code is.
constexpr size_t kLeastPercentKept = 5;

class Code final : public Content {
 public:
  Code(const Document& document, const Request& request, Language language, SyntaxTree tree)
      : document_(document), request_(request), language_(language), tree_(std::move(tree)) {}

  std::optional<Draft> lossy() override {
    const std::vector<Body> bodies = find_bodies(document_, tree_, language_);
    std::vector<uint64_t> hits;
    hits.reserve(bodies.size());
    for (const Body& body : bodies)
      hits.push_back(request_.query.hits(document_.lines().slice(body.function)));
    const std::vector<bool> matches =
        text::telling_matches(hits, std::max<size_t>(3, bodies.size() / 2));

    Draft draft;
    size_t hidden = 0;
    for (size_t i = 0; i < bodies.size(); ++i) {
      const Body& body = bodies[i];
      if (matches[i] || !is_long(body) || touches_risk(document_.lines().slice(body.function)))
        continue;
      draft.keep(body.lines.begin);
      draft.gap(body.lines.end, {}, body.comment);
      hidden += body.lines.size();
    }
    draft.keep(document_.size());
    if (hidden == 0 || 100 * (document_.size() - hidden) < kLeastPercentKept * document_.size())
      return std::nullopt;
    draft.marker_comment = language_ == Language::kPython ? "# " : "// ";
    return draft;
  }

  bool well_formed(std::string_view view) override {
    return SyntaxTree(language_, view, SyntaxTree::OnError::kStop).is_clean();
  }

  bool is_data() const override { return false; }

 private:
  bool is_long(const Body& body) const {
    size_t filled = 0;
    for (size_t line = body.lines.begin; line < body.lines.end; ++line)
      filled += text::is_blank(document_[line]) ? 0 : 1;
    const bool careful = request_.strength == Strength::kConservative;
    return filled > (careful ? 3 * kLongestKeptBody : kLongestKeptBody);
  }

  const Document& document_;
  const Request& request_;
  Language language_;
  SyntaxTree tree_;
};

}  // namespace

std::unique_ptr<Content> recognise_code(const Document& document, const Request& request) {
  if (document.text().size() < kSmallestSource || document.text().size() > kLargestSource)
    return nullptr;
  // What a failing command prints may quote code, but is a report.
  if (request.failed) return nullptr;
  // Source is an answer, so the parse is spared where no view of it would be sent.
  if (!request.folds_answers() && !request.is_cut()) return nullptr;
  for (const Language language : guess_languages(document)) {
    SyntaxTree tree(language, document.text(), SyntaxTree::OnError::kStop);
    if (tree.is_clean())
      return std::make_unique<Code>(document, request, language, std::move(tree));
  }
  return nullptr;
}

}  // namespace ctxfold::fold
