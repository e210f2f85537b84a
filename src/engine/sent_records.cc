#include "engine/sent_records.h"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cstdint>
#include <string>
#include <system_error>
#include <vector>

#include "ctxfold/ctxfold.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

namespace fs = std::filesystem;

// A file is searched and not parsed, since a write may have been cut short.
bool holds_any(const fs::path& folder, const fs::path& file,
               const std::vector<std::string>& texts) {
  std::string bytes;
  if (platform::read_file_below(platform::real_path(folder), file, SIZE_MAX, bytes)) return false;
  return std::ranges::any_of(texts, [&](const auto& one) { return text::contains(bytes, one); });
}

void erase_file(const fs::path& file) {
  std::error_code error;
  fs::remove(file, error);
  if (error) throw Error(text::concat("cannot erase ", file.string(), ": ", error.message()));
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

}  // namespace

void erase_sent_records(const fs::path& folder, const Purge& purge) {
  if (folder.empty()) return;
  std::vector<std::string> signs = purge.hashes;
  if (purge.conversation) {
    signs.push_back(
        text::concat(R"("conversation":)",
                     boost::json::serialize(boost::json::string_view(*purge.conversation))));
  }
  if (signs.empty() && !purge.content) return;
  for (const fs::path& file : files_in(folder)) {
    if (purge.content || holds_any(folder, file, signs)) erase_file(file);
  }
  // What adapters remember of the configuration holds no content, so it goes only with everything.
  if (!purge.content) return;
  for (const fs::path& file : files_in(platform::state_folder() / "ctxfold" / "hosts"))
    erase_file(file);
}

}  // namespace ctxfold::engine
