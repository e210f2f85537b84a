#include "fold/code/outline.h"

#include <algorithm>
#include <optional>

#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kMostBytes = size_t{256} << 10;
constexpr size_t kLongestSignature = 2'000;

enum class Family { kPython, kScript, kGo, kRust, kJava, kC };

const Family* family_of(std::string_view path) {
  static const text::WordTable<Family> extensions{
      {Family::kPython, "py pyi pyw"},
      {Family::kScript, "js jsx mjs cjs ts mts cts tsx"},
      {Family::kGo, "go"},
      {Family::kRust, "rs"},
      {Family::kJava, "java"},
      {Family::kC, "c cc cpp cxx c++ h hh hpp hxx"}};
  return text::contains(path, ".") ? extensions.find(path.substr(path.rfind('.') + 1)) : nullptr;
}

struct SourceLine {
  std::string_view code;     // empty for a comment
  size_t indent = SIZE_MAX;  // which also stands for none that counts, as within a string
};

std::string_view first_name(std::string_view code) {
  return {code.begin(), std::ranges::find_if_not(code, text::is_word)};
}

bool has_odd_quotes(std::string_view code, std::string_view quote) {
  bool odd = false;
  for (size_t at = code.find(quote); at < code.size(); at = code.find(quote, at + quote.size()))
    odd = !odd;
  return odd;
}

// Whether a line leaves a string open. A fragment may start within one, so the quote has to stand
// where a value can start.
bool opens_string(std::string_view code, std::string_view previous, std::string_view quote) {
  if (!has_odd_quotes(code, quote)) return false;
  const size_t at = code.rfind(quote);
  if (has_odd_quotes(code.substr(0, at), "\"")) return false;
  if (at == 0 && code.size() > quote.size())
    return !text::contains(".,;)", code.substr(quote.size(), 1));
  const std::string_view before = at == 0 ? previous : text::trim_right(code.substr(0, at));
  return before.empty() || text::contains(":=(,[{+>?", before.substr(before.size() - 1)) ||
         (at > 0 && text::is_letter(before.back()));
}

std::vector<SourceLine> read_source(const text::Lines& source, Family family) {
  const std::string_view quote =
      family == Family::kScript || family == Family::kGo ? "`" : R"(""")";
  std::vector<SourceLine> lines(source.size());
  std::string_view awaited;  // what closes the string or comment that is open
  std::string_view previous;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view code = text::trim(source[i]);
    const bool is_label = family != Family::kPython && code.substr(first_name(code).size()) == ":";
    if (awaited == quote) {
      lines[i].code = code;
      if (has_odd_quotes(code, quote)) awaited = {};
    } else if (!awaited.empty()) {
      if (text::contains(code, awaited)) awaited = {};
    } else if (text::starts_with_any(code, {"/*", "//", "* "}) || is_label ||
               (code.starts_with('#') && family != Family::kScript)) {
      if (code.starts_with("/*") && !text::contains(code, "*/")) awaited = "*/";
    } else if (!code.empty()) {
      lines[i] = {code, text::indent_of(source[i])};
      if (family != Family::kC && opens_string(code, previous, quote)) awaited = quote;
      previous = code;
    }
  }
  return lines;
}

bool goes_on(std::string_view code) {
  return text::contains("{)]}>", code.substr(0, 1)) || code == "where";
}

// A statement has the deeper lines below it, and those that go on from them.
size_t last_line_of(const std::vector<SourceLine>& lines, size_t first) {
  const auto ends_statement = [](std::string_view code) {
    return code.ends_with(';') || code.ends_with('}');
  };
  if (ends_statement(lines[first].code)) return first;
  size_t last = first;
  for (size_t i = first + 1; i < lines.size() && lines[i].indent >= lines[first].indent; ++i) {
    const auto& [code, indent] = lines[i];
    if (code.empty()) continue;
    if (indent == lines[first].indent && !goes_on(code)) break;
    last = i;
    if (indent == lines[first].indent && ends_statement(code)) break;
  }
  return last;
}

enum class Keyword { kModifier, kFunction, kContainer, kAlias, kStatement };

// The first word that is no modifier, which is removed from `code` with them.
std::optional<Keyword> consume_keyword(std::string_view& code) {
  static const text::WordTable<Keyword> keywords{
      {Keyword::kModifier,
       "export default declare pub async static public private protected abstract final sealed "
       "unsafe extern inline const synchronized"},
      {Keyword::kFunction, "def func fn function macro_rules"},
      {Keyword::kContainer,
       "class interface enum struct union record trait impl mod namespace module"},
      {Keyword::kAlias, "type typedef"},
      {Keyword::kStatement, "if else for while do switch case try catch return await new throw"}};
  while (true) {
    const std::string_view word = first_name(code);
    const Keyword* keyword =
        word.empty() || text::is_upper(word[0]) ? nullptr : keywords.find(word);
    if (keyword == nullptr) return std::nullopt;
    const std::string_view rest = text::trim_left(code.substr(word.size()));
    if (*keyword == Keyword::kStatement) return *keyword;
    // The others can be names too.
    const bool is_called = word != "pub" && code.substr(word.size()).starts_with('(');
    if (is_called || text::starts_with_any(rest, {":", "=", ".", ",", "?", ";", "["}))
      return std::nullopt;
    if (*keyword != Keyword::kModifier) return *keyword;
    code = word == "pub" && rest.starts_with('(') ? text::trim_left(rest.substr(rest.find(')') + 1))
                                                  : rest;
  }
}

// Whether a statement is a name, parameters and a body: a method, a function in C, or a named arrow
// function. A call has no body after its brackets, whatever it has within them.
bool has_parameters_and_body(std::string_view statement, std::string_view first_line,
                             Family family) {
  const size_t open = first_line.find('(');
  const std::string_view head = first_line.substr(0, open);
  if (family == Family::kScript && text::contains(head, " = ") && text::contains(head, " =>"))
    return true;
  // A property without a block is more likely to give a type.
  if (head.ends_with(": ") && !text::contains(statement, "=> {")) return false;
  if (open == 0 || open == std::string_view::npos) return false;
  size_t close = open;
  for (size_t depth = 1; depth > 0 && ++close < statement.size();)
    depth += statement[close] == '(' ? 1 : statement[close] == ')' ? -1 : 0;
  const std::string_view after =
      text::trim_left(statement.substr(std::min(close + 1, statement.size())));
  if (text::starts_with_any(after, {"{", "=>"})) return true;
  // A type, "const", "throws" or initialisers may come first.
  const bool is_qualified = text::starts_with_any(after, {":", "->"}) || !first_name(after).empty();
  if (is_qualified && std::min(after.find('{'), after.find("=>")) < after.find(';')) return true;
  // An interface's methods are what there is to know about it.
  return family == Family::kJava && text::contains(head, " ") &&
         !text::contains_any(head, {"=", "."});
}

// What a statement declares, if anything.
std::optional<Keyword> declaration_of(std::string_view statement, std::string_view code,
                                      Family family) {
  const std::optional<Keyword> keyword = consume_keyword(code);
  // "struct point" may only be the type of a variable or of a result.
  const bool mentions_type =
      family == Family::kC && keyword == Keyword::kContainer &&
      (text::contains_any(code, {"(", "="}) || !text::contains(statement, "{"));
  const bool is_listed = keyword == Keyword::kAlias && code.ends_with(',');
  if (keyword == Keyword::kStatement || is_listed) return std::nullopt;
  if (keyword && !mentions_type) return keyword;
  if (family == Family::kPython || family == Family::kGo || family == Family::kRust)
    return std::nullopt;
  statement =
      statement.substr(static_cast<size_t>(code.data() - statement.data()), kLongestSignature);
  return has_parameters_and_body(statement, code, family) ? std::optional(Keyword::kFunction)
                                                          : std::nullopt;
}

}  // namespace

std::vector<Declaration> outline(std::string_view path, std::string_view source) {
  const Family* family = family_of(path);
  if (family == nullptr) return {};
  const text::Lines whole(text::first_bytes(text::without_bom(source), kMostBytes));
  const std::vector<SourceLine> lines = read_source(whole, *family);
  std::vector<Declaration> found;
  for (size_t line = 0; line < lines.size(); ++line) {
    const auto& [code, indent] = lines[line];
    if (indent == SIZE_MAX || goes_on(code) || text::contains("(.?<", code.substr(0, 1))) continue;
    const size_t last = last_line_of(lines, line);
    const std::optional<Keyword> kind =
        declaration_of(whole.slice({line, last + 1}), code, *family);
    if (!kind) continue;
    found.push_back({line, last});
    if (kind != Keyword::kContainer) line = last;
  }
  return found;
}

}  // namespace ctxfold::fold
