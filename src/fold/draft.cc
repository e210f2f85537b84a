#include "fold/draft.h"

#include <algorithm>
#include <stdexcept>

#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::fold {

void Draft::add(Piece piece) {
  if (piece.lines.end < piece.lines.begin) throw std::logic_error("a draft went backwards");
  if (piece.lines.empty() && piece.text.empty()) return;
  if (!pieces_.empty()) {
    Piece& last = pieces_.back();
    const bool joins = last.kind == piece.kind && last.skip == piece.skip && last.text.empty() &&
                       piece.text.empty() && piece.kind != Piece::Kind::kClipped;
    if (joins) {
      last.lines.end = piece.lines.end;
      return;
    }
  }
  pieces_.push_back(std::move(piece));
}

void Draft::keep(size_t end, size_t skip) {
  add({.kind = Piece::Kind::kKept, .lines = {position(), end}, .skip = skip});
}

void Draft::clip(size_t bytes, size_t skip) {
  add({.kind = Piece::Kind::kClipped,
       .lines = {position(), position() + 1},
       .skip = skip,
       .bytes = bytes});
}

void Draft::gap(size_t end, std::string note, std::string comment) {
  if (end == position()) return;
  add({.kind = Piece::Kind::kGap,
       .lines = {position(), end},
       .text = std::move(note),
       .comment = std::move(comment)});
}

void Draft::recode(size_t end, std::string text) {
  add({.kind = Piece::Kind::kRecoded, .lines = {position(), end}, .text = std::move(text)});
}

void Draft::note(std::string_view text) {
  if (!text.empty()) recode(position(), text::concat('[', text, "]\n"));
}

void Draft::append(const Draft& section) {
  const size_t offset = position();
  for (Piece piece : section.pieces_) {
    piece.lines = {piece.lines.begin + offset, piece.lines.end + offset};
    add(std::move(piece));
  }
  for (const text::LineRange lines : section.omitted)
    omitted.push_back({lines.begin + offset, lines.end + offset});
  routine.resize(offset);
  routine.insert(routine.end(), section.routine.begin(), section.routine.end());
}

void Draft::reveal(size_t line) {
  const auto hiding =
      std::ranges::upper_bound(pieces_, line, {}, [](const Piece& p) { return p.lines.end; });
  if (hiding == pieces_.end() || hiding->kind != Piece::Kind::kGap) return;
  const size_t end = hiding->lines.end;
  const std::vector<Piece> later(hiding + 1, pieces_.end());
  pieces_.erase(hiding, pieces_.end());
  gap(line);
  keep(line + 1);
  gap(end);
  pieces_.insert(pieces_.end(), later.begin(), later.end());
}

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
