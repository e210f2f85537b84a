#include "serve/json_spans.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "ctxfold/ctxfold.h"
#include "text/strings.h"

namespace ctxfold::serve {
namespace {

// The parser tells where each token ends; it starts at the first byte after the one before.
// RapidJSON chooses the names, and calls them on the derived class.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
class Locator : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Locator> {
 public:
  Locator(std::string_view json, const rapidjson::MemoryStream& stream, size_t levels)
      : json_(json), stream_(stream), levels_(levels) {}

  bool Default() { return open() && close(stream_.Tell()); }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(size_t /*members*/) { return close(next_token() + 1); }
  bool EndArray(size_t /*elements*/) { return close(next_token() + 1); }
  bool Key(const char* name, size_t length, bool /*copy*/) {
    next_.key.assign(name, length);
    next_.key_begin = next_token();
    read_ = stream_.Tell();
    return true;
  }

  JsonSpan root;

 private:
  size_t next_token() const {
    const size_t offset = skip_json_filler(json_, read_);
    const bool separator = json_[offset] == ',' || json_[offset] == ':';
    return separator ? skip_json_filler(json_, offset + 1) : offset;
  }

  bool open() {
    next_.begin = next_token();
    if (next_.key_begin == 0) next_.key_begin = next_.begin;
    read_ = next_.begin + 1;
    open_.push_back(std::exchange(next_, {}));
    if (open_.size() > kDeepestJson)
      throw Error(
          text::concat("the JSON nests deeper than the limit of ", kDeepestJson, " levels"));
    if (++values_ > kMostJsonValues)
      throw Error(text::concat("the JSON has more than the limit of ", kMostJsonValues, " values"));
    return true;
  }

  bool close(size_t end) {
    JsonSpan span = std::move(open_.back());
    open_.pop_back();
    span.end = read_ = end;
    if (open_.empty()) {
      root = std::move(span);
    } else if (open_.size() <= levels_) {
      open_.back().children.push_back(std::move(span));
    }
    return true;
  }

  std::string_view json_;
  const rapidjson::MemoryStream& stream_;
  size_t levels_;
  size_t read_ = 0;
  size_t values_ = 0;
  JsonSpan next_;
  std::vector<JsonSpan> open_;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

constexpr size_t kEscapeBytes = 6;

// The UTF-16 unit of the escape at `offset`, or 0.
unsigned escaped_unit(std::string_view json, size_t offset) {
  std::string_view escape = json.substr(offset, kEscapeBytes);
  unsigned unit = 0;
  if (text::consume(escape, "\\u"))
    std::from_chars(escape.data(), escape.data() + escape.size(), unit, 16);
  return unit;
}

}  // namespace

const JsonSpan* JsonSpan::find(std::string_view name) const {
  const auto last = std::ranges::find(children.rbegin(), children.rend(), name, &JsonSpan::key);
  return last == children.rend() ? nullptr : &*last;
}

JsonSpan locate_json(std::string_view json, size_t levels) {
  rapidjson::MemoryStream stream(json.data(), json.size());
  Locator locator(json, stream, levels);
  constexpr unsigned kFlags = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, locator);
  if (result) return std::move(locator.root);
  throw Error(text::concat("invalid JSON on line ",
                           std::ranges::count(json.substr(0, result.Offset()), '\n') + 1, ": ",
                           rapidjson::GetParseError_En(result.Code())));
}

size_t skip_json_filler(std::string_view json, size_t offset) {
  for (std::string_view rest = json.substr(offset);;) {
    rest = text::trim_left(rest);
    const std::string_view closing = text::consume(rest, "//")   ? "\n"
                                     : text::consume(rest, "/*") ? "*/"
                                                                 : "";
    if (closing.empty()) return json.size() - rest.size();
    const size_t end = rest.find(closing);
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + closing.size());
  }
}

std::string without_lone_surrogates(std::string json) {
  constexpr unsigned kHalfMask = 0xFC00;
  constexpr unsigned kHighHalf = 0xD800;
  constexpr unsigned kLowHalf = 0xDC00;
  for (size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const unsigned half = escaped_unit(json, at) & kHalfMask;
    if (half == kHighHalf && (escaped_unit(json, at + kEscapeBytes) & kHalfMask) == kLowHalf) {
      at += kEscapeBytes;
    } else if (half == kHighHalf || half == kLowHalf) {
      json.replace(at, kEscapeBytes, "\\ufffd");
    }
  }
  return json;
}

}  // namespace ctxfold::serve
