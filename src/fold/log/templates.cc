#include "fold/log/templates.h"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kBytesKeyed = 600;
constexpr uint64_t kHashFactor = 0x9E3779B97F4A7C15;

enum ByteRole : uint8_t { kInWord = 1, kInNumber = 2, kInPath = 4 };

constexpr std::array<uint8_t, 256> kByteRoles = [] {
  std::array<uint8_t, 256> roles{};
  for (size_t byte = 0; byte < 0x80; ++byte) {
    const auto c = static_cast<char>(byte);
    if (text::is_word(c) || c == '.' || c == '-' || c == '+' || c == '%' || c == '@')
      roles[byte] = kInWord;
    if (text::is_digit(c)) roles[byte] = kInWord | kInNumber;
    if (c == '/' || c == '\\') roles[byte] = kInWord | kInPath;
  }
  return roles;
}();

// The status in an access log, as in `HTTP/1.1" 404`, is not just another number.
bool is_http_status(std::string_view line, size_t begin, size_t end) {
  return end - begin == 3 && begin >= 2 && line[begin - 2] == '"';
}

uint8_t count_label_words(std::string_view line) {
  const size_t end = line.size() - message_of(line).size();
  uint8_t words = 0;
  for (size_t at = 0; at < end; ++at)
    words += line[at] != ' ' && (at == 0 || line[at - 1] == ' ') ? 1 : 0;
  return words;
}

// Adds a hash of each of the first words of a message, once. Numbers and paths are no words.
void add_words(std::string_view message, std::vector<uint32_t>& words) {
  constexpr size_t kBytesRead = 240;
  static constexpr std::array<bool, 256> kSeparates = byte_set(" \t\r:=,.()[]|\"");
  const auto earlier = std::ssize(words);
  message = message.substr(0, kBytesRead);
  for (size_t at = 0; at < message.size(); ++at) {
    uint64_t hash = 0;
    uint8_t roles = 0;
    for (; at < message.size() && !kSeparates[static_cast<uint8_t>(message[at])]; ++at) {
      hash = (hash + static_cast<uint8_t>(message[at])) * kHashFactor;
      roles |= kByteRoles[static_cast<uint8_t>(message[at])];
    }
    const auto word = static_cast<uint32_t>(hash ^ hash >> 32);
    if (hash != 0 && roles <= kInWord &&
        std::find(words.begin() + earlier, words.end(), word) == words.end())
      words.push_back(word);
  }
}

}  // namespace

uint64_t template_key(std::string_view line, bool* has_wide_space) {
  line = line.substr(0, kBytesKeyed);
  std::array<char, kBytesKeyed + 1> key;
  size_t size = 0;
  for (size_t at = 0; at < line.size();) {
    const size_t begin = at;
    const size_t word = size;
    uint8_t roles = 0;
    for (; at < line.size() && kByteRoles[static_cast<unsigned char>(line[at])] != 0; ++at) {
      roles |= kByteRoles[static_cast<unsigned char>(line[at])];
      key[size++] = line[at];
    }
    if (roles > kInWord && !is_http_status(line, begin, at)) {
      const std::string_view variable = line.substr(begin, at - begin);
      key[word] = variable == "0" || variable == "0." ? '0' : (roles & kInPath) != 0 ? '/' : '#';
      size = word + 1;
    }
    if (at == line.size()) break;
    key[size] = line[at];
    const bool widens = size > 0 && key[size - 1] == ' ' && (line[at] == ' ' || line[at] == '\t');
    if (widens && has_wide_space != nullptr) *has_wide_space = true;
    size += widens ? 0 : 1;
    ++at;
  }
  return text::quick_hash({key.data(), size});
}

TemplatedLog::TemplatedLog(const Document& document)
    : document_(document),
      prefix_(document),
      template_of_(document.size()),
      skips_(document.size()),
      has_wide_space_(document.size()) {
  find_templates();
  join_families();
}

// The lines of a template have the same labels, so counting spaces spares reading them again.
std::string_view TemplatedLog::message(size_t line) const {
  std::string_view text = (*this)[line];
  for (size_t words = templates_[template_of_[line]].label_words; words > 0; --words)
    text = text::trim_left(text.substr(std::min(text.find(' '), text.size())));
  return text::trim(text);
}

size_t TemplatedLog::indent(size_t line) const {
  const std::string_view text = (*this)[line];
  if (templates_[template_of_[line]].label_words == 0) return text::indent_of(text);
  // One space ends a label, so only a line with two in a row can be indented after it.
  return has_wide_space_[line] ? text::indent_of(message_of(text)) : 0;
}

void TemplatedLog::find_templates() {
  constexpr size_t kLongestScript = 500;
  // A log with more templates hardly repeats itself, so further ones are not remembered.
  constexpr size_t kMostIndexed = 100'000;
  boost::unordered_flat_map<uint64_t, uint32_t> index;
  size_t script_end = 0;
  templates_.push_back({.traits = {.kind = LineKind::kScript}});
  for (size_t line = 0; line < size(); ++line) {
    const size_t prefix = prefix_.length_in(document_[line]);
    skips_[line] =
        static_cast<uint16_t>(prefix + prefix_.task_in(document_[line].substr(prefix)).size());
    const std::string_view text = (*this)[line];
    // A script that mentions errors has not had one. The bound is for a group that never ends.
    if (line >= script_end || text.starts_with("##[")) {
      script_end = starts_script(text) ? line + kLongestScript : 0;
      has_scripts_ = has_scripts_ || script_end > 0;
      const auto next = static_cast<uint32_t>(templates_.size());
      bool has_wide_space = false;
      const uint64_t key = template_key(text, &has_wide_space);
      has_wide_space_[line] = has_wide_space;
      const auto known = index.find(key);
      template_of_[line] = known != index.end() ? known->second : next;
      if (known == index.end() && index.size() < kMostIndexed) index.emplace(key, next);
      if (template_of_[line] == next) {
        templates_.push_back({.traits = classify_line(text),
                              .first_line = static_cast<uint32_t>(line),
                              .group = next,
                              .label_words = count_label_words(text)});
      }
    }
    ++templates_[template_of_[line]].lines_in_group;
  }
}

// A key for each template, equal for those that have the same frame and differ in the names that
// fill it, as "sorts rows ... good" and "adds up ... good" do. A message's frame is its commonest
// words, so this needs no vocabulary. The key is 0 for a message that has no common word.
std::vector<uint64_t> TemplatedLog::family_keys() const {
  constexpr uint32_t kFewestUses = 4;
  // A word belongs to the frame if the message's commonest word is at most this much more common.
  constexpr uint32_t kFrameRatio = 3;
  // Words that share a counter only make a frame longer, so a table of bounded size will do.
  constexpr size_t kMostCounters = size_t{1} << 17;
  std::vector<uint32_t> counters(std::min(kMostCounters, std::bit_ceil(64 * template_count())));
  const auto uses = [&](uint32_t word) -> uint32_t& {
    return counters[word & (counters.size() - 1)];
  };
  std::vector<uint32_t> all_words;
  all_words.reserve(document_.text().size() / 2);  // growing would take twice the memory
  std::vector<size_t> ends(template_count());      // of each template's words
  const auto words_of = [&](size_t i) {
    return std::span(all_words).first(ends[i]).subspan(ends[i - 1]);
  };
  for (size_t i = 1; i < template_count(); ++i) {
    add_words(message(templates_[i].first_line), all_words);
    ends[i] = all_words.size();
    for (const uint32_t word : words_of(i)) uses(word) += templates_[i].lines_in_group;
  }
  std::vector<uint64_t> keys(template_count());
  for (size_t i = 1; i < template_count(); ++i) {
    const std::span words = words_of(i);
    uint32_t most = 0;
    for (const uint32_t word : words) most = std::max(most, uses(word));
    if (most < kFewestUses) continue;
    for (const uint32_t word : words) {
      if (kFrameRatio * uses(word) >= most) keys[i] = (std::rotl(keys[i], 7) ^ word) * kHashFactor;
    }
    // A line that goes on where its like end has something more to say.
    keys[i] += kFrameRatio * uses(words.back()) >= most ? 1 : 0;
    const LineTraits& traits = templates_[i].traits;
    const std::string_view text = (*this)[templates_[i].first_line];
    const size_t labels = text::trim_right(text).size() - message(templates_[i].first_line).size();
    keys[i] += template_key(text::trim(text.substr(0, labels))) +
               16 * static_cast<uint64_t>(traits.kind) + 2 * static_cast<uint64_t>(traits.severity);
  }
  return keys;
}

void TemplatedLog::join_families() {
  constexpr uint32_t kFewestTemplates = 4;
  // Where templates have more lines than this, a new one is news.
  constexpr uint32_t kMostLinesPerTemplate = 6;
  const std::vector<uint64_t> keys = family_keys();
  struct Family {
    uint32_t first, templates, lines;
  };
  boost::unordered_flat_map<uint64_t, Family> families;
  for (uint32_t i = 1; i < template_count(); ++i) {
    Family& family = families.try_emplace(keys[i], Family{i, 0, 0}).first->second;
    ++family.templates;
    family.lines += templates_[i].lines_in_group;
  }
  for (uint32_t i = 1; i < template_count(); ++i) {
    const Family& family = families.at(keys[i]);
    if (keys[i] == 0 || family.templates < kFewestTemplates ||
        family.lines > kMostLinesPerTemplate * family.templates)
      continue;
    templates_[i].group = family.first;
    templates_[family.first].lines_in_group = family.lines;
    templates_[family.first].leads_family = true;
  }
}

}  // namespace ctxfold::fold
