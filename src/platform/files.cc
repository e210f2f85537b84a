#include "platform/files.h"

#include "platform/system.h"

namespace ctxfold::platform {

std::error_code make_private_folders(const std::filesystem::path& folder) {
  std::error_code error;
  if (folder.empty() || exists(folder, error) || folder == folder.parent_path()) return {};
  error = make_private_folders(folder.parent_path());
  if (!error) error = make_private_folder(folder);
  return error == std::errc::file_exists ? std::error_code() : error;
}

}  // namespace ctxfold::platform
