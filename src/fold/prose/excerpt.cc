#include "fold/prose/excerpt.h"

#include <utility>

#include "fold/render.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

std::string_view last_characters(std::string_view text, size_t count) {
  size_t begin = text.size();
  while (begin > 0 && count > 0) count -= text::is_continuation(text[--begin]) ? 0 : 1;
  return text.substr(begin);
}

}  // namespace

Draft leave_out(const Document& document, std::span<const std::string_view> parts) {
  const std::string_view whole = document.text();
  const auto offset_of = [&](const char* byte) { return static_cast<size_t>(byte - whole.data()); };
  const auto is_boundary = [&](size_t at) {
    return at == 0 || at == whole.size() || whole[at - 1] == '\n';
  };
  Draft draft;
  std::string open;   // a line that is being written with marks in it
  size_t copied = 0;  // where its text goes on
  const auto close_line = [&] {
    const size_t line = document.lines().line_at(copied);
    open += whole.substr(copied, offset_of(document[line].data()) + document[line].size() - copied);
    draft.recode(line + 1, std::exchange(open, {}));
  };
  for (const std::string_view part : parts) {
    const size_t begin = offset_of(part.data());
    const size_t end = begin + part.size();
    const text::LineRange lines{document.lines().line_at(begin),
                                document.lines().line_at(end - 1) + 1};
    if (!open.empty() && document.lines().line_at(copied) < lines.begin) close_line();
    if (open.empty()) {
      draft.keep(lines.begin);
      copied = offset_of(document[lines.begin].data());
    }
    if (is_boundary(begin) && is_boundary(end)) {
      draft.gap(lines.end);
      continue;
    }
    text::append(open, whole.substr(copied, begin - copied), gap_mark(document, lines));
    copied = end;
    is_boundary(end) ? draft.recode(lines.end, std::exchange(open, {})) : void(open += ' ');
  }
  if (!open.empty()) close_line();
  draft.keep(document.size());
  return draft;
}

std::optional<Draft> head_and_tail(const Document& document, size_t characters) {
  const std::string_view whole = document.text();
  std::string_view head = text::first_characters(whole, characters - characters / 3);
  std::string_view tail = last_characters(whole, characters / 3);
  if (head.size() + tail.size() >= whole.size()) return std::nullopt;
  size_t cut = head.rfind('\n') + 1;
  if (cut < head.size() * 3 / 4) cut = head.rfind(' ') + 1;
  if (cut >= head.size() * 3 / 4) head = head.substr(0, cut);
  cut = tail.find('\n');
  if (cut >= tail.size() / 4) cut = tail.find(' ');
  if (cut < tail.size() / 4) tail.remove_prefix(cut + 1);
  const std::string_view middle =
      whole.substr(head.size(), whole.size() - head.size() - tail.size());
  return leave_out(document, {&middle, 1});
}

}  // namespace ctxfold::fold
