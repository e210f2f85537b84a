// Files that only their owner may read, and what std::filesystem cannot say about a file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

namespace ctxfold::platform {

// Makes `folder` and its missing parents, for the owner alone. Existing ones stay as they are.
std::error_code make_private_folders(const std::filesystem::path& folder);

enum class Writing {
  kNew,      // fails with errc::file_exists if it is there
  kReplace,  // also sets its time of change, if there are no bytes
  kAppend,   // in one piece; refuses a link, and never waits for a reader
};

// A file that this creates is for the owner alone.
std::error_code write_private_file(const std::filesystem::path& file, std::string_view bytes,
                                   Writing how);

// Takes away what other users may do with an existing file, if it can.
void restrict_to_owner(const std::filesystem::path& file);
bool is_private(const std::filesystem::path& file);
bool is_writable(const std::filesystem::path& path);

// Reads a regular file that lies below `root`, whose links must already be followed. No link that
// is swapped in meanwhile leads outside. Fails with errc::file_too_large above `most_bytes`.
std::error_code read_file_below(const std::filesystem::path& root,
                                const std::filesystem::path& file, size_t most_bytes,
                                std::string& bytes);

// Whether other machines may be using the same files, as on NFS, SMB or a virtual machine's share.
bool is_on_network(const std::filesystem::path& existing);

}  // namespace ctxfold::platform
