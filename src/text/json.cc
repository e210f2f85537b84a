#include "text/json.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <fstream>
#include <sstream>

#include "ctxfold/ctxfold.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::text {

Json parse_or_null(std::string_view text) {
  boost::system::error_code error;
  return boost::json::parse(text, error);
}

Json parse_leniently(std::string_view text) {
  text = without_bom(text);
  if (is_blank(text)) return boost::json::object();
  if (contains(text, std::string_view("\0", 1)))
    throw Error("it is not UTF-8 text; save it as UTF-8, not UTF-16");
  boost::json::parser parser({}, {.allow_comments = true, .allow_trailing_commas = true});
  boost::system::error_code error;
  const size_t read = parser.write(text, error);
  if (error)
    throw Error(
        concat("invalid JSON on line ", Lines(text).line_at(read) + 1, " (", error.message(), ')'));
  return parser.release();
}

std::optional<Json> read_json_file(const std::filesystem::path& file) {
  constexpr size_t kLargestFile = size_t{16} << 20;
  std::error_code error;
  if (!std::filesystem::exists(file, error)) return std::nullopt;
  if (std::filesystem::file_size(file, error) > kLargestFile)
    throw Error("it is not a regular file of at most 16 MiB");
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) throw Error("it cannot be read");
  std::ostringstream content;
  content << stream.rdbuf();
  return parse_leniently(content.view());
}

const Json& member_of(const Json& object, std::string_view key) {
  static const Json absent;
  const Json* found = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return found == nullptr ? absent : *found;
}

std::string_view string_of(const Json& object, std::string_view key) {
  const Json& value = member_of(object, key);
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

std::span<const Json> items_of(const Json& object, std::string_view key) {
  const boost::json::array* items = member_of(object, key).if_array();
  return items == nullptr ? std::span<const Json>() : std::span(items->data(), items->size());
}

std::optional<int64_t> number_of(const Json& object, std::string_view key) {
  const Json& value = member_of(object, key);
  if (!value.is_number()) return std::nullopt;
  const auto number = value.to_number<double>();
  return number >= 0 && number < 1e15 ? std::optional(static_cast<int64_t>(number)) : std::nullopt;
}

Fields::Fields(const Json& value, std::string path) : object_(&value), path_(std::move(path)) {
  if (!value.is_object())
    throw Error(concat(path_.empty() ? "the top level" : path_, " must be an object"));
}

std::string Fields::name(std::string_view key) const {
  return concat(path_, path_.empty() ? "" : ".", key);
}

void Fields::refuse(std::string_view key, std::string_view expected) const {
  constexpr size_t kQuotedBytes = 60;
  const Json& value = member_of(*object_, key);
  const std::string given =
      value.is_null() ? "" : ", not " + abbreviate(serialize(value), kQuotedBytes);
  throw Error(concat(name(key), " must be ", expected, given));
}

void Fields::refuse_others() const {
  for (const auto& member : object_->get_object()) {
    const std::string_view key = member.key();
    if (std::ranges::find(asked_, key) == asked_.end())
      throw Error(
          concat(name(key), " is not an option; the options here are ", join(asked_, ", ")));
  }
}

const Json* Fields::find(std::string_view key) const {
  if (std::ranges::find(asked_, key) == asked_.end()) asked_.push_back(key);
  const Json& value = member_of(*object_, key);
  return value.is_null() ? nullptr : &value;
}

std::optional<bool> Fields::flag(std::string_view key) const {
  const auto* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_bool()) refuse(key, "true or false");
  return value->get_bool();
}

std::optional<size_t> Fields::count(std::string_view key, size_t least) const {
  constexpr size_t kLargestExactInJavaScript = size_t{1} << 53;
  const auto* value = find(key);
  if (value == nullptr) return std::nullopt;
  boost::system::error_code error;
  const auto count = value->to_number<size_t>(error);
  if (error || count < least) refuse(key, concat("a whole number, ", least, " or more"));
  return std::min(count, kLargestExactInJavaScript);
}

std::optional<double> Fields::number(std::string_view key, double least, double most) const {
  const auto* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number()) refuse(key, "a number");
  const auto number = value->to_number<double>();
  if (number < least || number > most) {
    std::ostringstream expected;
    expected << "a number from " << least << " to " << most;
    refuse(key, expected.str());
  }
  return number;
}

size_t Fields::amount(std::string_view key) const {
  return static_cast<size_t>(std::clamp(number(key).value_or(0), 0.0, 1e15));
}

std::string_view Fields::view(std::string_view key) const {
  const auto* value = find(key);
  if (value != nullptr && !value->is_string()) refuse(key, "a string");
  return value == nullptr ? std::string_view() : std::string_view(value->get_string());
}

std::span<const Json> Fields::items(std::string_view key, std::string_view expected) const {
  if (const auto* value = find(key); value != nullptr && !value->is_array()) refuse(key, expected);
  return items_of(*object_, key);
}

std::optional<std::string> Fields::text(std::string_view key) const {
  const auto* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string() || is_blank(value->get_string()))
    refuse(key, "a string that is not blank");
  return std::string(value->get_string());
}

std::optional<std::vector<std::string>> Fields::texts(std::string_view key) const {
  constexpr std::string_view kExpected = "a list of strings that are not blank";
  if (find(key) == nullptr) return std::nullopt;
  std::vector<std::string> texts;
  for (const Json& item : items(key, kExpected)) {
    if (!item.is_string() || is_blank(item.get_string())) refuse(key, kExpected);
    texts.emplace_back(item.get_string());
  }
  return texts;
}

std::optional<Fields> Fields::object(std::string_view key) const {
  const auto* value = find(key);
  return value == nullptr ? std::nullopt : std::optional(Fields(*value, name(key)));
}

std::optional<size_t> Fields::word_position(std::string_view key, std::string_view allowed) const {
  const auto* value = find(key);
  if (value == nullptr) return std::nullopt;
  const std::vector<std::string_view> words = split(allowed, ' ');
  const auto found =
      value->is_string() ? std::ranges::find(words, lowercase(value->get_string())) : words.end();
  if (found == words.end()) refuse(key, "one of " + join(words, ", "));
  return found - words.begin();
}

std::optional<std::string> Fields::word(std::string_view key, std::string_view allowed) const {
  const auto position = word_position(key, allowed);
  return position ? std::optional(std::string(split(allowed, ' ')[*position])) : std::nullopt;
}

}  // namespace ctxfold::text
