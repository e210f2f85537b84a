#include "fold/code/language.h"

#include "text/word_table.h"

namespace ctxfold::fold {

std::optional<Language> language_of_path(std::string_view path) {
  // The C++ grammar reads C headers too.
  static const text::WordTable<Language> extensions{
      {Language::kPython, "py pyi pyw"},
      {Language::kJavaScript, "js jsx mjs cjs"},
      {Language::kTypeScript, "ts mts cts"},
      {Language::kTsx, "tsx"},
      {Language::kGo, "go"},
      {Language::kRust, "rs"},
      {Language::kJava, "java"},
      {Language::kC, "c"},
      {Language::kCpp, "cc cpp cxx c++ h hh hpp hxx"}};
  const size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const Language* language = extensions.find(path.substr(dot + 1));
  return language != nullptr ? std::optional(*language) : std::nullopt;
}

}  // namespace ctxfold::fold
