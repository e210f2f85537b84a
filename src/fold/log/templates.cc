#include "fold/log/templates.h"

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::fold {
namespace {

constexpr size_t kBytesKeyed = 600;

enum ByteRole : uint8_t { kInWord = 1, kMakesVariable = 2 };

constexpr std::array<uint8_t, 256> kByteRoles = [] {
  std::array<uint8_t, 256> roles{};
  for (size_t byte = 0; byte < 0x80; ++byte) {
    const auto c = static_cast<char>(byte);
    if (text::is_word(c) || c == '.' || c == '-' || c == '+' || c == '%' || c == '@')
      roles[byte] = kInWord;
    if (text::is_digit(c) || c == '/' || c == '\\') roles[byte] = kInWord | kMakesVariable;
  }
  return roles;
}();

// The status in an access log, as in `HTTP/1.1" 404`, is not just another number.
bool is_http_status(std::string_view line, size_t begin, size_t end) {
  return end - begin == 3 && begin >= 2 && line[begin - 2] == '"';
}

}  // namespace

uint64_t template_key(std::string_view line) {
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
    if ((roles & kMakesVariable) != 0 && !is_http_status(line, begin, at)) {
      key[word] = at - begin == 1 && line[begin] == '0' ? '0' : '#';
      size = word + 1;
    }
    if (at == line.size()) break;
    key[size] = line[at];
    size += line[at] == ' ' && size > 0 && key[size - 1] == ' ' ? 0 : 1;
    ++at;
  }
  return text::quick_hash({key.data(), size});
}

TemplatedLog::TemplatedLog(const Document& document, const LogPrefix& prefix)
    : document_(document), prefix_(prefix), template_of_(document.size()) {
  constexpr size_t kLongestScript = 500;
  boost::unordered_flat_map<uint64_t, uint32_t> index;
  size_t script_end = 0;
  traits_.push_back({.kind = LineKind::kScript});
  for (size_t line = 0; line < size(); ++line) {
    const std::string_view text = (*this)[line];
    // A script that mentions errors has not had one. The bound is for a group that never ends.
    if (line < script_end && !text.starts_with("##[")) {
      template_of_[line] = 0;
      continue;
    }
    script_end = starts_step(text) ? line + kLongestScript : 0;
    const auto [entry, is_new] =
        index.try_emplace(template_key(text), static_cast<uint32_t>(traits_.size()));
    if (is_new) traits_.push_back(classify_line(text));
    template_of_[line] = entry->second;
  }
}

}  // namespace ctxfold::fold
