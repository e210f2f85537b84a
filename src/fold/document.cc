#include "fold/document.h"

#include "text/json_lines.h"
#include "text/terminal.h"
#include "text/utf8.h"

namespace ctxfold::fold {

Document::Document(std::string_view original) {
  const std::string_view body = text::without_bom(original);
  std::optional<std::string> resolved = text::json_line_view(original);
  if (!resolved) resolved = text::resolve_terminal(body);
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
