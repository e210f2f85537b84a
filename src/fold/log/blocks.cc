#include "fold/log/blocks.h"

#include <algorithm>

#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

bool is_installed(std::string_view frame) {
  return text::contains_any(frame, {"node_modules", "node:", "(internal/", "-packages/", "/gems/",
                                    "/lib/python", "/vendor/", "/rustc/", "/include/c++/"}) ||
         text::starts_with_any(frame, {"at java.", "at javax.", "at jakarta.", "at jdk.", "at sun.",
                                       "at kotlin", "at scala.", "at System.", "at Microsoft.",
                                       "at org.junit.", "at org.springframework.", "at org.apache.",
                                       "at org.gradle.", "at org.hibernate."});
}

// Python quotes the source under each frame, and puts the innermost last.
bool is_python_frame(const TemplatedLog& log, size_t line) {
  return log.kind(line) == LineKind::kFrame && log.message(line).starts_with("File \"");
}

bool is_attached(LineKind kind) { return kind == LineKind::kFrame || kind == LineKind::kDetail; }

bool is_name(std::string_view text) {
  return has_gutter(text, {") "}) || text::contains(text, " <<< ") ||
         text::starts_with_any(text, {"●", "✖", "--- FAIL", "FAIL", "not ok "});
}

bool is_pointer(std::string_view text) {
  return text.find_first_not_of(" |^~-") == std::string_view::npos &&
         text.find_first_of("|^~") != std::string_view::npos;
}

// Source behind its line number, also as a compiler would have it changed.
bool is_quoted_source(std::string_view text) {
  return has_gutter(text, {" |", " + ", " - ", " ~ "});
}

// "a.c:3:5:", "a.ts(3,5):", "A.java:[3,5]", "t.py::test_a", or "3:5" at the start of a line.
bool is_place(std::string_view word, bool is_first) {
  const size_t at = std::min(word.find(':'), word.find('('));
  if (at == std::string_view::npos || at == 0 || at + 1 == word.size()) return false;
  const std::string_view file = word.substr(0, at);
  const bool names_file = text::contains(file, ".") && text::is_letter(file.back());
  return (names_file || (is_first && std::ranges::all_of(file, text::is_digit))) &&
         (text::is_digit(word[at + 1]) || word[at + 1] == '[' || word[at + 1] == ':');
}

std::string_view consume_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = text::trim_left(text.substr(word.size()));
  return word;
}

// The words of its messages, without the places that they open with and the addresses of objects.
uint64_t cause_of(const TemplatedLog& log, const DiagnosticBlock& block) {
  constexpr size_t kWordsToAPlace = 2;
  constexpr size_t kMostWords = 400;  // the rest of a line is taken as it is
  uint64_t cause = 0;
  for (size_t line = block.lines.begin; line < block.lines.end; ++line) {
    if (role_in(log, block, line) != BlockRole::kCause) continue;
    std::string_view message = log.message(line);
    for (size_t index = 0; !message.empty() && index < kMostWords; ++index) {
      const std::string_view word = consume_word(message);
      const bool is_address = word.starts_with("0x") && text::contains(word, ">");
      if (!is_address && (index >= kWordsToAPlace || !is_place(word, index == 0)))
        cause = text::quick_hash(word, cause);
    }
    if (!message.empty()) cause = text::quick_hash(message, cause);
  }
  // A name or a place alone is all that there is to know.
  if (cause == 0) cause = text::quick_hash(log[block.headline]);
  // Each task names places from its own folder.
  return text::quick_hash(log.prefix().task_in(log.as_shown(block.headline)), cause);
}

bool ends_any_block(LineKind kind) {
  return kind == LineKind::kPass || kind == LineKind::kTotal || kind == LineKind::kSection;
}

// Whether a line goes on with a block whose last line so far is `previous`.
bool continues(const TemplatedLog& log, size_t headline, size_t previous, size_t line) {
  constexpr size_t kOpeningBytes = 200;
  const LineTraits& traits = log.traits(line);
  if (is_attached(traits.kind)) return !text::contains(log[line], ": In function");
  if (ends_any_block(traits.kind) || log.template_of(line) == log.template_of(headline))
    return false;
  const bool is_next = line == previous + 1;
  if (log.indent(line) > log.indent(headline)) return traits.kind != LineKind::kProgress || is_next;
  // Python names the exception after its frames.
  const bool after_frame = log.kind(previous) == LineKind::kFrame ||
                           (previous > 0 && log.kind(previous - 1) == LineKind::kFrame);
  if (after_frame && is_next && text::contains(log[headline].substr(0, kOpeningBytes), "Traceback"))
    return true;
  // Go alternates functions and files, and tsc points at the source that it quotes.
  const bool labelled =
      traits.severity == Severity::kError || traits.severity == Severity::kWarning;
  // An exception belongs to the name of a test that stands right above it.
  if (line + 1 < log.size() && is_attached(log.kind(line + 1)) &&
      (!labelled || (line == headline + 1 && text::contains(log[headline], " <<< "))))
    return true;
  const std::string_view message = log.message(line);
  if (traits.machine_made || traits.kind == LineKind::kRule || is_name(message)) return false;
  // The sides of a diff.
  return text::starts_with_any(message, {"+", "-", "?"}) || (is_next && is_quoted_source(message));
}

size_t block_end(const TemplatedLog& log, size_t headline) {
  constexpr size_t kMostBlankLines = 2;
  size_t end = headline + 1;
  if (log.kind(headline) == LineKind::kSection) {
    while (end < log.size() && !ends_any_block(log.kind(end)) &&
           (log.kind(end) != LineKind::kRule || text::contains(log[end], " Captured ")))
      ++end;
    return end;
  }
  for (size_t line = end; line < log.size() && line - end <= kMostBlankLines; ++line) {
    if (log.is_blank(line)) continue;
    if (!continues(log, headline, end - 1, line)) break;
    end = line + 1;
  }
  return end;
}

}  // namespace

BlockRole role_in(const TemplatedLog& log, const DiagnosticBlock& block, size_t line) {
  if (block.lines.size() == 1) return BlockRole::kCause;
  if (log.kind(line) == LineKind::kFrame) return BlockRole::kPlace;
  const std::string_view text = log.message(line);
  if (line == block.headline)
    return log.kind(line) == LineKind::kSection || is_name(text) ? BlockRole::kName
                                                                 : BlockRole::kCause;
  if (text.starts_with("thread '") && text.ends_with(':')) return BlockRole::kPlace;
  if (log.severity(line) == Severity::kError) return BlockRole::kCause;
  std::string_view rest = text;
  if (text.starts_with("--> ") ||
      (is_place(consume_word(rest), false) && (rest.empty() || rest.starts_with("in "))))
    return BlockRole::kPlace;
  const bool is_pointed_at = line + 1 < block.lines.end &&
                             log.kind(line + 1) == LineKind::kDetail &&
                             is_pointer(log.message(line + 1)) && !text.starts_with('|');
  // pytest quotes source all through a report.
  const bool is_python = (line > 0 && is_python_frame(log, line - 1)) ||
                         (log[block.headline].starts_with('_') &&
                          text::starts_with_any(message_of(log[line]), {"    ", ">  "}));
  return text.empty() || is_pointed_at || is_python || is_quoted_source(text) || is_pointer(text)
             ? BlockRole::kSurroundings
             : BlockRole::kCause;
}

BlockPlace place_of(const TemplatedLog& log, const DiagnosticBlock& block) {
  constexpr size_t kBytesSearched = 2'000;
  BlockPlace place{.line = block.headline};
  const auto read = [&](size_t line) {
    const std::string_view message = log.message(line);
    std::string_view found = log.kind(line) == LineKind::kFrame ? message : "";
    for (std::string_view rest = message;
         found.empty() && !rest.empty() && message.size() - rest.size() < kBytesSearched;) {
      const std::string_view word = consume_word(rest);
      if (is_place(word, word.data() == message.data()))
        found = word.substr(0, word.find_last_not_of(':') + 1);
    }
    if (!found.empty() && !is_installed(found) &&
        role_in(log, block, line) != BlockRole::kSurroundings)
      place = {line, found};
  };
  for (size_t line = block.headline; line < block.lines.end; ++line) {
    if (place.text.empty() || is_python_frame(log, line)) read(line);
  }
  // Of an error in a library's header, a compiler says just before what required it.
  if (place.text.empty() && block.lines.begin < block.headline) read(block.headline - 1);
  return place;
}

std::vector<DiagnosticBlock> find_diagnostic_blocks(const TemplatedLog& log) {
  constexpr size_t kMostLeadingLines = 24;
  std::vector<DiagnosticBlock> blocks;
  for (size_t line = 0; line < log.size(); ++line) {
    const LineKind kind = log.kind(line);
    if (kind == LineKind::kBlank || kind == LineKind::kScript || kind == LineKind::kTotal ||
        log.is_routine(line))
      continue;
    Severity severity = log.severity(line);
    if (kind == LineKind::kOther && log.traits(line).is_numbered) severity = Severity::kError;
    // Whatever stands above a stack trace introduces it.
    if (line + 1 < log.size() && log.kind(line + 1) == LineKind::kFrame)
      severity = std::max(severity, Severity::kTrouble);
    if (severity == Severity::kNone) continue;
    // Compilers say where they were before they say what is wrong, and Node quotes the source.
    const size_t earliest = blocks.empty() ? 0 : blocks.back().lines.end;
    size_t begin = line;
    while (begin > earliest && line - begin < kMostLeadingLines && is_attached(log.kind(begin - 1)))
      --begin;
    size_t end = block_end(log, line);
    // An error is never hidden inside the block of something milder.
    for (size_t inner = line + 1; inner < end && severity != Severity::kError; ++inner) {
      if (log.severity(inner) == Severity::kError) end = inner;
    }
    blocks.push_back({.headline = line, .lines = {begin, end}, .severity = severity});
    blocks.back().cause = cause_of(log, blocks.back());
    line = end - 1;
  }
  return blocks;
}

std::vector<bool> find_framework_frames(const TemplatedLog& log,
                                        std::span<const DiagnosticBlock> blocks) {
  constexpr size_t kMostCandidates = 3;
  constexpr size_t kLongestWholeTrace = 1'000;  // bytes
  const auto is_in_trace = [&](size_t line) {
    return log.kind(line) == LineKind::kFrame ||
           (log.kind(line) == LineKind::kDetail && text::contains(log[line], ":   required "));
  };
  std::vector<bool> marked(log.size());
  for (const DiagnosticBlock& block : blocks) {
    for (size_t line = block.headline + 1, candidates = 0; line < block.lines.end; ++line) {
      marked[line] = text::contains(log[line], ": note: candidate")
                         ? ++candidates > kMostCandidates && is_installed(log[line])
                         : marked[line - 1] && log.severity(line) != Severity::kError;
    }
  }
  for (size_t line = 0; line < log.size(); ++line) {
    if (!is_in_trace(line)) continue;
    const size_t begin = line;
    const bool is_python = is_python_frame(log, line);
    std::vector<text::LineRange> frames;  // each with the source that it quotes
    for (; line < log.size(); ++line) {
      if (is_in_trace(line)) {
        frames.push_back({line, line + 1});
      } else if (is_python && !log.is_blank(line) && log.indent(line) > log.indent(begin)) {
        ++frames.back().end;
      } else {
        break;
      }
    }
    if (log.document().lines().slice({begin, line}).size() <= kLongestWholeTrace) continue;
    if (is_python) std::ranges::reverse(frames);
    const auto is_own = [&](size_t i) {
      return i < frames.size() && !is_installed(log.message(frames[i].begin));
    };
    for (size_t i = 1; i < frames.size(); ++i) {
      if (is_own(i) || is_own(i + 1)) continue;
      for (size_t inner = frames[i].begin; inner < frames[i].end; ++inner) marked[inner] = true;
    }
  }
  return marked;
}

}  // namespace ctxfold::fold
