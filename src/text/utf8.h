// UTF-8 helpers. None of them rejects invalid bytes: each such byte counts as one character.
#pragma once

#include <string>
#include <string_view>

namespace ctxfold::text {

bool is_valid_utf8(std::string_view text);
// With U+FFFD for each invalid byte, for formats that cannot carry those.
std::string to_valid_utf8(std::string_view text);
size_t count_characters(std::string_view text);

// The longest start or end of `text` that fits in `bytes` and splits no character.
std::string_view first_bytes(std::string_view text, size_t bytes);
std::string_view last_bytes(std::string_view text, size_t bytes);
std::string_view first_characters(std::string_view text, size_t count);

// `text`, or its first `bytes` and an ellipsis.
std::string abbreviate(std::string_view text, size_t bytes);

// Removes and returns the first character of a text that is not empty; U+FFFD for an invalid byte.
char32_t consume_character(std::string_view& text);

// Chinese and Japanese letters, which are written without spaces between words.
bool is_unspaced_script(char32_t character);

// The form in which texts are compared regardless of case and width (NFKC case folding).
std::string fold_case(std::string_view text);

std::string_view without_bom(std::string_view text);

}  // namespace ctxfold::text
