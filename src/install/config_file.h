#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "formats/json_spans.h"

namespace ctxfold::install {

// A host's JSON file as the user saved it. Each failure is an Error that names the file.
class ConfigFile {
 public:
  // A missing or empty file reads as an empty object.
  explicit ConfigFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::string_view json_at(const formats::JsonSpan& span) const { return span.in(json_); }
  const formats::JsonSpan& root() const { return root_; }

  // The member `key`, which must be a list. Null if there is none.
  const formats::JsonSpan* list(std::string_view key) const;

  // These keep the layout, line ends and every other byte. Spans taken before are no longer valid.
  // `item` is JSON: an element for an array, or `"key": value` for an object.
  void append(const formats::JsonSpan& container, std::string_view item);
  // Undoes append. Comments beside the item stay.
  void remove(const formats::JsonSpan& container, size_t index);
  void replace(const formats::JsonSpan& span, std::string_view json);

  // All or nothing, through any symbolic link, and with the same permissions.
  void save() const;

 private:
  void locate();

  std::filesystem::path path_;
  std::string bom_;
  std::string json_;
  formats::JsonSpan root_;
};

}  // namespace ctxfold::install
