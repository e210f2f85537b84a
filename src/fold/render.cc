#include "fold/render.h"

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {
namespace {

std::string_view after_prefix(std::string_view line, size_t skip) {
  return line.substr(std::min(skip, line.size()));
}

void render_clipped(const Document& document, const Piece& piece, std::string& view) {
  const std::string_view line = after_prefix(document[piece.lines.begin], piece.skip);
  const std::string_view shown = text::first_bytes(line, piece.bytes);
  view += shown;
  if (shown.size() < line.size()) {
    const std::string rest = text::counted(line.size() - shown.size(), "more byte");
    view += gap_mark(document, piece.lines, rest);
  }
  view += '\n';
}

}  // namespace

std::string name_lines(const Document& document, text::LineRange range) {
  const size_t first = document.number(range.begin);
  if (range.size() <= 1) return text::concat("line ", first);
  return text::concat("lines ", first, '-', document.number(range.end - 1));
}

std::string gap_mark(const Document& document, text::LineRange range, std::string_view note) {
  return text::concat("[… ", name_lines(document, range), note.empty() ? "" : ": ", note, ']');
}

std::string render(const Document& document, const Draft& draft) {
  std::string view;
  for (const Piece& piece : draft.pieces()) {
    switch (piece.kind) {
      case Piece::Kind::kKept:
        for (size_t line = piece.lines.begin; line < piece.lines.end; ++line) {
          text::append(view, after_prefix(document[line], piece.skip), '\n');
        }
        break;
      case Piece::Kind::kClipped:
        render_clipped(document, piece, view);
        break;
      case Piece::Kind::kGap:
        text::append(view, piece.comment, gap_mark(document, piece.lines, piece.text), '\n');
        break;
      case Piece::Kind::kRepeated:
        text::append(view, kRepeatOpening, text::counted(piece.lines.size(), "more time"), "]\n");
        break;
      case Piece::Kind::kRecoded:
        view += piece.text;
        if (!piece.text.empty() && piece.text.back() != '\n') view += '\n';
        break;
      case Piece::Kind::kNote:
        text::append(view, '[', piece.text, "]\n");
        break;
    }
  }
  return view;
}

}  // namespace ctxfold::fold
