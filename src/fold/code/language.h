#pragma once

#include <optional>
#include <string_view>

namespace ctxfold::fold {

enum class Language { kPython, kJavaScript, kTypeScript, kTsx, kGo, kRust, kJava, kC, kCpp };

std::optional<Language> language_of_path(std::string_view path);

}  // namespace ctxfold::fold
