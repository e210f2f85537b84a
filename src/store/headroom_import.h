// Takes over a database that opencode-headroom wrote, so that its hashes keep working.
#pragma once

#include <filesystem>

#include "store/database.h"

namespace ctxfold::store {

// Writes a consistent copy to PATH.headroom-backup, or to a numbered name if that is taken.
void back_up_headroom_database(const std::filesystem::path& path);

// Moves the live entries into ctxfold's tables and drops the old ones, in the caller's transaction.
void import_headroom_entries(Database& database, int64_t now);

}  // namespace ctxfold::store
