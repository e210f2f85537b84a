#include "fold/document.h"

#include "text/json_tree.h"
#include "text/strings.h"
#include "text/terminal.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

// How many CRs end each line of the output itself, going by the first hunk header of a patch.
std::optional<size_t> returns_around_patch(std::string_view text) {
  const size_t header = text.find("@@ -");
  if (header == std::string_view::npos) return std::nullopt;
  const std::string_view line = text.substr(0, text.find('\n', header));
  return line.size() - line.find_last_not_of('\r') - 1;
}

bool has_bare_return(std::string_view text) {
  for (size_t at = 0; (at = text.find('\r', at)) != std::string_view::npos; ++at) {
    if (at + 1 < text.size() && text[at + 1] != '\r' && text[at + 1] != '\n') return true;
  }
  return false;
}

}  // namespace

Document::Document(std::string_view original) {
  const std::string_view body = text::without_bom(original);
  std::optional<std::string> resolved = text::json_line_view(original);
  const bool has_returns = text::contains(body, "\r");
  was_drawn_ = text::contains(body, "\x1b") || (has_returns && has_bare_return(body));
  if (!resolved)
    resolved =
        text::resolve_terminal(body, has_returns ? returns_around_patch(body) : std::nullopt);
  if (!resolved) {
    resolved = text::without_joined_frames(body);
    was_drawn_ = was_drawn_ || resolved;
  }
  if (resolved) resolved_ = std::make_shared<const std::string>(std::move(*resolved));
  lines_ = text::Lines(resolved_ ? *resolved_ : body);
}

Document Document::verbatim(std::string_view text, int64_t first_number) {
  Document document;
  document.lines_ = text::Lines(text);
  document.first_number_ = first_number;
  return document;
}

Document Document::section(text::LineRange range) const {
  Document part;
  part.resolved_ = resolved_;
  part.lines_ = text::Lines(lines_.slice(range));
  part.first_number_ = first_number_ + static_cast<int64_t>(range.begin);
  return part;
}

}  // namespace ctxfold::fold
