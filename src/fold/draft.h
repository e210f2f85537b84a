#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fold/document.h"
#include "text/lines.h"

namespace ctxfold::fold {

// What becomes of some lines of a document.
struct Piece {
  enum class Kind {
    kKept,     // shown verbatim
    kClipped,  // one line, of which only `bytes` are shown
    kGap,      // left out; `text` may say what was there
    kRecoded,  // shown as `text`, in another encoding with the same values
  };
  Kind kind;
  text::LineRange lines;
  std::string text;
  size_t skip = 0;  // bytes of a declared prefix, dropped from each line shown
  size_t bytes = 0;
  std::string comment;  // indentation and comment opener for a gap in source code
};

// A strategy's answer: pieces that account for each line of a document once, in order. Every call
// continues where the last one ended and takes the line before which its piece ends.
class Draft {
 public:
  void keep(size_t end, size_t skip = 0);
  void clip(size_t bytes, size_t skip = 0);  // the next line
  void gap(size_t end, std::string note = {}, std::string comment = {});
  // `text` is whole lines. If it leaves something out, it says so in place, naming the lines.
  void recode(size_t end, std::string text);
  // Explains how to read what follows, unless it is empty.
  void note(std::string_view text);
  // Continues with the draft of the section that starts here.
  void append(const Draft& section);
  // Shows a line that lies in a gap. That gap's note no longer holds, and goes.
  void reveal(size_t line);

  size_t position() const { return pieces_.empty() ? 0 : pieces_.back().lines.end; }
  const std::vector<Piece>& pieces() const { return pieces_; }

  // The lines that a recoding leaves out, whole or in part, unless they are routine.
  std::vector<text::LineRange> omitted;
  // By line, if any is: one of many that differ in nothing that matters. Of the lines that the
  // host alone would show, the gate lets only these lie in a gap or be clipped.
  std::vector<bool> routine;
  // The comment opener to put before the marker, where the view is source code.
  std::string marker_comment;
  // Counts that explain the selection in debug traces; never content.
  std::string trace;

 private:
  void add(Piece piece);

  std::vector<Piece> pieces_;
};

// The one place where views are written, less their marker. Every line ends with a newline.
std::string render(const Document& document, const Draft& draft);

// "[… lines 7-12: note]", for a recoding that leaves something out in the middle of its text.
std::string gap_mark(const Document& document, text::LineRange range, std::string_view note = {});

}  // namespace ctxfold::fold
