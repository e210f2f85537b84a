// The forms in which runners and compilers write their lines.
#include <algorithm>
#include <array>
#include <bitset>
#include <string>
#include <utility>
#include <vector>

#include "fold/log/line_kind.h"
#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

using text::contains, text::contains_any, text::leading_word, text::starts_with_any;

// Semicolons separate the phrases. One may stand anywhere in a line, unless ^ ties it to the start
// or $ to the end.
constexpr auto kPhrases = std::to_array<std::pair<LineKind, std::string_view>>({
    {LineKind::kResult, "s/op;s/iter; ops/s; op/s; i/s; ± ;time:   ["},
    {LineKind::kPass,
     "^✓;^✔;^√;^○;^↓ ;^ok ;^ok\t;^PASS ;^PASS:;^PASS\t;^--- PASS;^--- SKIP;^=== RUN;^=== PAUSE;"
     "^=== CONT;^=== NAME;^[ RUN ;^[       OK ];^?   \t;^PASSED ;^(pass) ;^[PASS];^# Subtest: ;"
     "^Passed ;... ok$;... ignored$;(unchanged)$; PASSED$;...Passed$; ... OK$;Skipped$;] PASSED ;"
     "..   Passed ; ... skipped"},
    {LineKind::kTotal,
     "^test result:;^Tests run:;^Tests:;^Test Suites:;^Test Files ;^BUILD SUCCESS;^BUILD FAIL;"
     "^FAILED (;^OK (;^Exit code ;^Exited with ;^[exit code;^exit status ;^Finished: ;^Finished `;"
     "^Successfully installed;^ninja: build stopped;^# pass ;^# fail ;^# tests ;^ℹ pass ;^ℹ fail ;"
     "^ℹ tests ;^[  PASSED  ];^<returncode>;^Process exited ;^Passed!;^Failed!;^Executed ;"
     "^Build succeeded;^Build FAILED;^OK$;^PASS$;^FAIL$;% tests passed;with exit code "},
    {LineKind::kSection,
     "^* What went wrong;^CMake Error;^Failures:$;^Failed tests:;^Tests in error:; stdout ----$"},
    {LineKind::kRule,
     "^=====;^-----;^⎯⎯⎯;^* Try:;^##[group];^##[endgroup];^::group::;^::endgroup::"},
    {LineKind::kDetail,
     "^E  ;^|;^^;^~~;^~$;^...$;^-->;^= note;^= help;^note:;^help:;^Caused by;^Caused: ;"
     "^Suppressed: ;^Expected;^Received;^Actual;^expected;^actual;^but;^left:;^right:;^symbol:;"
     "^location:;^In file included;^stdout:;^stderr:;^During handling;^The above exception;"
     "^goroutine ;^stack backtrace;^❯;^│;^╰;^╭;: note: ;:   required ;:   in ;:   recursively ;"
     ": In function;: In instantiation;: In member;: In substitution"},
});

// Finds all the phrases of a line in one pass.
class PhraseIndex {
 public:
  using Kinds = std::bitset<16>;

  PhraseIndex() {
    for (const auto& [kind, phrases] : kPhrases) {
      for (const std::string_view written : text::split(phrases, ';')) {
        std::string phrase(written);
        if (phrase.front() == '^') phrase.front() = '\n';
        if (phrase.back() == '$') phrase.back() = '\n';
        opens_phrase_.set(bucket(phrase.data()));
        buckets_[bucket(phrase.data()) % buckets_.size()].emplace_back(kind, phrase);
      }
    }
  }

  Kinds kinds_in(std::string_view text) const {
    std::string line(text.size() + 2, '\n');
    text.copy(&line[1], text.size());
    Kinds kinds;
    for (size_t at = 0; at + 1 < line.size(); ++at) {
      if (!opens_phrase_[bucket(&line[at])]) continue;
      for (const auto& [kind, phrase] : buckets_[bucket(&line[at]) % buckets_.size()]) {
        const size_t end = at + phrase.size();  // whose byte spares most comparisons
        if (end <= line.size() && line[end - 1] == phrase.back() &&
            line.compare(at, phrase.size(), phrase) == 0)
          kinds.set(static_cast<size_t>(kind));
      }
    }
    return kinds;
  }

 private:
  static size_t bucket(const char* bytes) {
    return size_t{static_cast<uint8_t>(bytes[0])} << 8 | static_cast<uint8_t>(bytes[1]);
  }

  std::bitset<1 << 16> opens_phrase_;
  std::array<std::vector<std::pair<LineKind, std::string>>, 251> buckets_;
};

// A line of pytest that ends in its percentage, or Maven's counts for one class.
bool counts_only_passes(std::string_view text) {
  if (text.starts_with("Tests run: "))
    return contains(text, "Failures: 0, Errors: 0") && contains(text, "Time elapsed");
  if (!text.ends_with("%]")) return false;
  const std::string_view marks = text::trim_right(text.substr(0, text.rfind('[')));
  const std::string_view last = marks.substr(marks.rfind(' ') + 1);
  return last.find_first_not_of(".sx") == std::string_view::npos || contains(marks, " SKIPPED") ||
         last == "PASSED" || last == "XFAIL";
}

// A count in words, near the start: "3 passed", "Found 2 errors", "Ran 14 tests".
bool opens_with_count(std::string_view text) {
  constexpr size_t kMostLettersBefore = 12;
  static const text::WordTable<bool> counted{
      {true,
       "passed failed passing failing skipped ignored pending error errors warning warnings "
       "problem problems failure failures tests examples vulnerabilities actionable"}};
  size_t at = 0;
  for (size_t letters = 0; at < text.size() && !text::is_digit(text[at]); ++at) {
    if (text::is_letter(text[at]) && ++letters > kMostLettersBefore) return false;
  }
  std::string_view rest = text.substr(at);
  return (at == 0 || text[at - 1] == ' ') && text::consume_number(rest) &&
         text::consume(rest, " ") && counted.means(leading_word(rest), true) &&
         !text.starts_with("running ");
}

bool is_underscored_title(std::string_view text) {
  return text.starts_with("_") && text.ends_with("_") && contains(text, "_ ") &&
         contains(text, " _") && !text.starts_with("_ _");
}

// A build tool prints each command that it runs.
bool is_command_echo(std::string_view text) {
  return contains(text, "-o ") && contains(text, " -o ") &&
         contains_any(text, {" -c ", " -I", " -O", " -L"});
}

}  // namespace

bool has_gutter(std::string_view text, text::Phrases bars) {
  text::consume(text, "> ");
  text = text::trim_left(text);
  return text::consume_number(text) && starts_with_any(text, bars);
}

bool starts_with_location(std::string_view text) {
  const auto ends_file = [](char c) { return c == ':' || c == '(' || c == ' '; };
  const std::string_view file(text.begin(), std::ranges::find_if(text, ends_file));
  text.remove_prefix(file.size());
  if (!text::consume(text, ":") && !text::consume(text, "(") && !text::consume(text, " ("))
    return false;
  text::consume(text, "[");
  if (!contains(file, ".") || !text::consume_number(text)) return false;
  if (text.size() > 1 && text::is_digit(text[1]) &&
      (text::consume(text, ":") || text::consume(text, ","))) {
    text::consume_number(text);
  }
  return starts_with_any(text, {": ", "): ", " - ", "] "});
}

bool is_progress(std::string_view text) {
  if (text::consume(text, "[")) {  // [12/345] from Ninja, [ 12%] from Make
    text = text::trim_left(text);
    if (!text::consume_number(text)) return false;
    if (!text::consume(text, "/") && !text::consume(text, " of ")) return text.starts_with('%');
    text = text::trim_left(text);
    return text::consume_number(text) && !text.starts_with('/');  // a date is none
  }
  if (starts_with_any(text, {"> Task ", "-- Looking", "-- Perform", "-- Detect", "-- Check",
                             "-- Install", "Setting up ", "Using cached ",
                             "remote: ", "go: downloading", "npm http ", "━", "CC ", "CXX "})) {
    return true;
  }
  static const text::WordTable<bool> verbs{
      {true,
       "downloading downloaded download compiling checking building installing collecting fetching "
       "resolving unpacking preparing selecting extracting receiving uploading progress linking "
       "generating copying creating verifying upgrading removing scanning pulling waiting get hit "
       "requirement obtaining inflating adding updating compressing counting enumerating "
       "documenting fresh byte"}};
  const std::string_view word = leading_word(text);
  return verbs.means(word, true) && starts_with_any(text.substr(word.size()), {" ", ":"});
}

bool is_frame(std::string_view text) {
  if (text::consume(text, "at "))
    return text.ends_with(')') || text.ends_with(']') || contains(text, ":");
  if (text.starts_with("File \"")) return contains(text, "\", line ");
  if (text.starts_with("... ")) return contains_any(text, {" more", " omitted"});
  if (text::consume(text, "#"))
    return text::consume_number(text) && starts_with_any(text, {" /", " 0x", "  0x", " {", " ["});
  if (std::string_view rest = text; text::consume_number(rest) && text::consume(rest, ": "))
    return contains(rest.substr(0, rest.find(' ')), "::") || rest.starts_with('<');
  if (text.starts_with("from ")) return contains(text, ":in ");
  if (text.ends_with('\'') && !contains(text, "': ")) return contains_any(text, {":in `", ":in '"});
  return contains(text, "+0x") && contains(text, ".go:");
}

LineKind kind_of(std::string_view text) {
  using enum LineKind;
  constexpr size_t kLongestTotal = 200;
  static const PhraseIndex index;
  if (text.empty()) return kBlank;
  const PhraseIndex::Kinds kinds = index.kinds_in(text);
  const auto has_phrase_of = [&](LineKind kind) { return kinds[static_cast<size_t>(kind)]; };
  if (has_phrase_of(kResult) ||
      (contains(text, "%") && contains_any(text, {"coverage", "Coverage", "covered"})))
    return kResult;
  if (has_phrase_of(kPass) || counts_only_passes(text)) return kPass;
  if (is_frame(text)) return kFrame;
  if (text.size() <= kLongestTotal && (has_phrase_of(kTotal) || opens_with_count(text)))
    return kTotal;
  if (has_phrase_of(kRule)) return kRule;
  if (has_phrase_of(kSection) || is_underscored_title(text)) return kSection;
  if (has_phrase_of(kDetail) || has_gutter(text, {" |"})) return kDetail;
  return is_progress(text) || is_command_echo(text) ? kProgress : kOther;
}

}  // namespace ctxfold::fold
