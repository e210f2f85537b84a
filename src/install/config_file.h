#pragma once

#include <filesystem>
#include <string>

#include "formats/json_spans.h"

namespace ctxfold::install {

// A host's JSON file as the user saved it. Each failure is an Error that names the file.
class ConfigFile {
 public:
  // A missing or empty file reads as an empty object.
  explicit ConfigFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const std::string& json() const { return json_; }  // without a BOM
  const formats::JsonSpan& root() const { return root_; }
  bool changed() const { return changed_; }

  // The member `key`, which must be a list. Null if there is none.
  const formats::JsonSpan* list(std::string_view key) const;
  // Empty for a value of another type.
  std::string string_at(const formats::JsonSpan& span) const;

  // Spans taken before are no longer valid.
  void change(std::string json);
  // All or nothing, through any symbolic link, and with the same permissions.
  void save() const;

 private:
  void locate();

  std::filesystem::path path_;
  std::string bom_;
  std::string json_;
  formats::JsonSpan root_;
  bool changed_ = false;
};

}  // namespace ctxfold::install
