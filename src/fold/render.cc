#include <algorithm>

#include "fold/draft.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {

std::string gap_mark(const Document& document, text::LineRange range, std::string_view note) {
  const size_t first = document.number(range.begin);
  const std::string lines =
      range.size() <= 1 ? text::concat("line ", first)
                        : text::concat("lines ", first, '-', document.number(range.end - 1));
  return text::concat("[… ", lines, note.empty() ? "" : ": ", note, ']');
}

std::string render(const Document& document, const Draft& draft) {
  std::string view;
  for (const Piece& piece : draft.pieces()) {
    const auto without_prefix = [&](size_t line) {
      return document[line].substr(std::min(piece.skip, document[line].size()));
    };
    switch (piece.kind) {
      case Piece::Kind::kKept:
        for (size_t line = piece.lines.begin; line < piece.lines.end; ++line)
          text::append(view, without_prefix(line), '\n');
        break;
      case Piece::Kind::kClipped: {
        const std::string_view line = without_prefix(piece.lines.begin);
        const std::string_view shown = text::first_bytes(line, piece.bytes);
        const std::string rest = text::counted(line.size() - shown.size(), "more byte");
        text::append(view, shown, shown == line ? "" : gap_mark(document, piece.lines, rest), '\n');
        break;
      }
      case Piece::Kind::kGap:
        text::append(view, piece.comment, gap_mark(document, piece.lines, piece.text), '\n');
        break;
      case Piece::Kind::kRecoded:
        view += piece.text;
        if (!piece.text.empty() && piece.text.back() != '\n') view += '\n';
        break;
    }
  }
  return view;
}

}  // namespace ctxfold::fold
