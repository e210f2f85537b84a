#include "replay/hindsight.h"

#include <algorithm>
#include <unordered_set>

#include "text/digest.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;

// Anything shorter could be a guess.
constexpr size_t kShortestLine = 12;
constexpr size_t kShortestName = 6;
constexpr size_t kLongestExtension = 5;

// The same line of a file in a listing, a diff or an edit.
std::string_view bare_line(std::string_view line) {
  line = text::trim(line);
  if (text::consume_number(line) && !text::consume(line, ":")) text::consume(line, "→");
  line = text::trim_left(line);
  while (line.starts_with('+') || line.starts_with('-')) line = text::trim_left(line.substr(1));
  return line;
}

// Unlike a word of prose.
bool is_identifier(std::string_view word) {
  for (size_t i = 0; i < word.size(); ++i) {
    if (!text::is_letter(word[i]) ||
        (i > 0 && text::is_lower(word[i - 1]) && text::is_upper(word[i])))
      return true;
  }
  return false;
}

size_t end_of_word(std::string_view text, size_t at) {
  while (at < text.size() && text::is_word(text[at])) ++at;
  return at;
}

// Visitors get a part of the text.
template <typename Visit>
void for_each_name(std::string_view text, Visit visit) {
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = end_of_word(text, at);
    if (end == at || text::is_digit(text[at])) continue;
    const std::string_view word = text.substr(at, end - at);
    if (word.size() >= kShortestName && is_identifier(word)) visit(word);
    if (end == text.size() || text[end] != '.') continue;
    const std::string_view file = text.substr(at, end_of_word(text, end + 1) - at);
    const std::string_view extension = file.substr(word.size() + 1);
    if (file.size() >= kShortestName && !extension.empty() &&
        extension.size() <= kLongestExtension && std::ranges::all_of(extension, text::is_lower))
      visit(file);
  }
}

template <typename Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (const std::string_view line : text::split(text, '\n')) {
    if (const std::string_view bare = bare_line(line); bare.size() >= kShortestLine) visit(bare);
  }
}

// Calls visit(key, text) for each string at any depth.
template <typename Visit>
void for_each_string(const json::value& value, std::string_view key, const Visit& visit) {
  if (const json::object* object = value.if_object()) {
    for (const auto& member : *object) for_each_string(member.value(), member.key(), visit);
  } else if (const json::array* array = value.if_array()) {
    for (const json::value& item : *array) for_each_string(item, key, visit);
  } else if (const json::string* string = value.if_string()) {
    visit(key, std::string_view(*string));
  }
}

template <typename Visit>
void for_each_argument(std::string_view arguments, const Visit& visit) {
  const json::value parsed = text::parse_or_null(arguments);
  parsed.is_null() ? visit("", arguments) : for_each_string(parsed, "", visit);
}

}  // namespace

std::vector<Need> needs_of(const Message& step) {
  std::vector<Need> needs;
  const auto need = [&](std::string_view text) { needs.push_back(text::quick_hash(text)); };
  const auto read_argument = [&](std::string_view key, std::string_view value) {
    if (text::is_one_of(key, "oldString old_string old_str oldText")) for_each_line(value, need);
    if (key == "patchText" || text::contains(value, "*** Begin Patch")) {
      for (const std::string_view line : text::split(value, '\n')) {
        if (line.starts_with(' ') || line.starts_with('-')) for_each_line(line.substr(1), need);
      }
    }
    for_each_name(value, need);
  };
  for (const Part& part : step.parts) {
    part.type == Part::Type::kTool ? for_each_argument(part.arguments, read_argument)
                                   : for_each_name(part.text, need);
  }
  std::unordered_set<Need> seen;
  std::erase_if(needs, [&](Need one) { return !seen.insert(one).second; });
  return needs;
}

std::string text_of_arguments(std::string_view json) {
  std::string text;
  for_each_argument(json, [&](auto /*key*/, auto value) { text::append(text, value, '\n'); });
  return text;
}

void Hindsight::count(std::string_view text, int change) {
  const auto add = [&](std::string_view piece) { shown_[text::quick_hash(piece)] += change; };
  for_each_line(text, add);
  for_each_name(text, add);
}

void Hindsight::hide(hosts::Place call, std::string_view original, bool is_input) {
  const auto note = [&](std::string_view piece) {
    const size_t offset = is_input ? 0 : static_cast<size_t>(piece.data() - original.data());
    hidden_[text::quick_hash(piece)] = {call, offset, is_input};
  };
  for_each_line(original, note);
  for_each_name(original, note);
}

std::optional<Hindsight::Hiding> Hindsight::find_hidden(Need need) const {
  const auto hidden = hidden_.find(need);
  const auto shown = shown_.find(need);
  if (hidden == hidden_.end() || (shown != shown_.end() && shown->second > 0)) return std::nullopt;
  return hidden->second;
}

}  // namespace ctxfold::replay
