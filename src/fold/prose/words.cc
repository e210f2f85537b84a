#include "fold/prose/words.h"

#include <algorithm>

#include "text/strings.h"
#include "text/word_table.h"

namespace ctxfold::fold {
namespace {

std::string_view without_punctuation(std::string_view word) {
  const auto is_mark = [](char c) {
    return text::is_ascii(c) && !text::is_letter(c) && !text::is_digit(c);
  };
  while (!word.empty() && is_mark(word.front())) word.remove_prefix(1);
  while (!word.empty() && is_mark(word.back())) word.remove_suffix(1);
  return word;
}

}  // namespace

bool is_fragile(std::string_view word) {
  if (word.size() > 1 && (word[0] == '-' || word[0] == '/' || word[0] == '.') &&
      text::is_letter(word[1]))
    return true;
  if (word.starts_with("--") || text::contains(word, "`")) return true;
  word = without_punctuation(word);
  for (size_t i = 0; i < word.size(); ++i) {
    const char c = word[i];
    if (text::is_digit(c) || c == '/' || c == '\\' || c == '_' || c == '=') return true;
    if (i > 0 && (text::is_upper(c) || (c == '.' && i > 1))) return true;
  }
  return false;
}

WordKind kind_of_word(std::string_view word) {
  static const text::WordTable<WordKind> kinds{
      {WordKind::kFunction,
       "a an the of to in on at by for with from as into about and that which who whose this these "
       "those it its is are was were be been being am has have had do does did will would can "
       "could "
       "we you they he she i our your their his her them us there here then so such very just also "
       "really quite simply basically actually however thus well"},
      {WordKind::kNegation,
       "no not never none nor neither cannot without unless except only if or but before after "
       "until don't doesn't didn't isn't aren't wasn't won't can't shouldn't mustn't"},
      {WordKind::kCaution,
       "must required requires warning caution important danger deprecated removed breaking "
       "default "
       "defaults error errors fails failed security"}};
  const WordKind* kind = kinds.find(without_punctuation(word));
  return kind != nullptr ? *kind : WordKind::kContent;
}

std::string_view consume_word(std::string_view& text) {
  text = text::trim_left(text);
  const std::string_view word(text.begin(), std::ranges::find_if(text, text::is_space));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace ctxfold::fold
