#include "fold/seams.h"

#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::fold {

// Each entry is a seam and the number of kept lines that follow it, each of which adds another.
std::string write_seams(const Draft& draft) {
  std::string written;
  if (!draft.has_independent_pieces) return written;
  const std::vector<Piece>& pieces = draft.pieces();
  size_t view_line = 0;
  for (const Piece& piece : pieces) {
    const bool is_kept = piece.kind == Piece::Kind::kKept;
    const size_t shown = is_kept                               ? piece.lines.size()
                         : piece.kind == Piece::Kind::kRecoded ? text::count_lines(piece.text)
                                                               : 1;
    if (shown > 0 && (is_kept || piece.kind == Piece::Kind::kRecoded))
      text::append(written, view_line, ',', piece.lines.begin, ',', is_kept ? shown - 1 : 0, ' ');
    view_line += shown;
  }
  text::append(written, view_line, ',', draft.position(), ",0 ");
  return written;
}

std::vector<Seam> read_seams(std::string_view written) {
  const auto next = [&] {
    const size_t number = text::consume_number(written).value_or(0);
    written.remove_prefix(written.empty() ? 0 : 1);
    return number;
  };
  std::vector<Seam> seams;
  while (!written.empty()) {
    seams.push_back({next(), next()});
    for (size_t more = next(); more > 0; --more)
      seams.push_back({seams.back().view_line + 1, seams.back().original_line + 1});
  }
  return seams;
}

bool opens_with_note(std::string_view written) {
  return text::consume_number(written).value_or(0) > 0;
}

}  // namespace ctxfold::fold
