#include "install/config_file.h"

#include <cerrno>
#include <fstream>
#include <optional>
#include <sstream>

#include "ctxfold/ctxfold.h"
#include "platform/files.h"
#include "platform/process.h"
#include "text/json_tree.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::install {
namespace {

namespace fs = std::filesystem;
using formats::JsonSpan;

constexpr size_t kLargestFile = size_t{16} << 20;
constexpr size_t kLevelsToOptions = 3;  // list, entry, options
constexpr std::string_view kBlanks = " \t";

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  throw Error(text::concat(path.string(), ": ", cause));
}

std::string read_bytes(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) return "";
  const std::ifstream stream(path, std::ios::binary);
  if (fs::file_size(path, error) > kLargestFile || !stream)
    refuse(path, "it is not a readable file of at most 16 MiB");
  return (std::ostringstream() << stream.rdbuf()).str();
}

// Unlike canonical(), it reaches a target that does not exist yet. read_bytes has refused loops.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

std::optional<size_t> comma_after(std::string_view json, const JsonSpan& item) {
  const size_t next = text::skip_json_filler(json, item.end);
  return json[next] == ',' ? std::optional(next) : std::nullopt;
}

std::string_view indent_at(std::string_view json, size_t offset) {
  const std::string_view line = json.substr(json.rfind('\n', offset) + 1);
  return line.substr(0, line.find_first_not_of(kBlanks));
}

bool is_line_end(char c) { return c == '\r' || c == '\n'; }

}  // namespace

ConfigFile::ConfigFile(fs::path path) : path_(std::move(path)) {
  const std::string bytes = read_bytes(path_);
  if (bytes.find('\0') != std::string::npos) refuse(path_, "save it as UTF-8, not UTF-16");
  json_ = text::without_bom(bytes);
  bom_ = bytes.substr(0, bytes.size() - json_.size());
  if (text::skip_json_filler(json_, 0) == json_.size())
    json_ += json_.empty() || json_.ends_with('\n') ? "{\n}\n" : "\n{\n}\n";
  locate();
}

void ConfigFile::locate() {
  try {
    root_ = formats::locate_json(json_, kLevelsToOptions);
  } catch (const Error& error) {
    refuse(path_, error.what());
  }
  if (json_[root_.begin] != '{') refuse(path_, "it must hold a JSON object");
}

const JsonSpan* ConfigFile::list(std::string_view key) const {
  const JsonSpan* span = root_.find(key);
  if (span != nullptr && json_[span->begin] != '[')
    refuse(path_, text::concat('"', key, "\" must be a list"));
  return span;
}

void ConfigFile::append(const JsonSpan& container, std::string_view item) {
  const std::string_view newline = text::contains(json_, "\r\n") ? "\r\n" : "\n";
  const JsonSpan* last = container.children.empty() ? nullptr : &container.children.back();
  const bool trailing_comma = last != nullptr && comma_after(json_, *last);
  const size_t closing = container.end - 1;
  // After any comments, so that each stays with the item that it speaks of.
  size_t place = text::trim_right(std::string_view(json_).substr(0, closing)).size();
  std::string lead = last == nullptr ? "" : " ";
  if (const size_t line_end = json_.find_first_of("\r\n", place); line_end < closing) {
    place = line_end;
    lead = last != nullptr ? text::concat(newline, indent_at(json_, last->key_begin))
                           : text::concat(newline, indent_at(json_, closing), "  ");
  }
  json_.insert(place, text::concat(lead, item, trailing_comma ? "," : ""));
  if (last != nullptr && !trailing_comma) json_.insert(last->end, ",");
  locate();
}

void ConfigFile::remove(const JsonSpan& container, size_t index) {
  const JsonSpan& item = container.children[index];
  const std::optional<size_t> comma = comma_after(json_, item);
  if (comma) json_.erase(*comma, 1);

  size_t begin = item.key_begin;
  size_t end = item.end;
  const size_t before = json_.find_last_not_of(kBlanks, begin - 1);
  const size_t after = json_.find_first_not_of(kBlanks, end);
  if (json_[before] == '\n' && is_line_end(json_[after])) {
    begin = json_[before - 1] == '\r' ? before - 1 : before;
    end = after;
  } else if (json_[before] == '\n' || (index == 0 && comma)) {
    end = after;
  } else {
    begin = before + 1;
  }
  json_.erase(begin, end - begin);
  if (!comma && index > 0) json_.erase(*comma_after(json_, container.children[index - 1]), 1);
  locate();
}

void ConfigFile::replace(const JsonSpan& span, std::string_view json) {
  json_.replace(span.begin, span.end - span.begin, json);
  locate();
}

void ConfigFile::save() const {
  const fs::path target = follow_links(path_);
  const fs::path draft = text::concat(target.string(), ".ctxfold-", platform::process_id());
  const bool exists = fs::exists(target);
  if (exists && !platform::is_writable(target)) refuse(path_, "it is read-only");
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  std::ofstream stream(draft, std::ios::binary);
  // Before the content, which may hold keys.
  if (stream && exists) fs::permissions(draft, fs::status(target).permissions(), error);
  stream << bom_ << json_;
  stream.close();
  if (!stream) error.assign(errno, std::generic_category());
  if (!error) fs::rename(draft, target, error);
  if (!error) return;
  const std::string cause = error.message();
  fs::remove(draft, error);
  refuse(path_, "it cannot be written: " + cause);
}

}  // namespace ctxfold::install
