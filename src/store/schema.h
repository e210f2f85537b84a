// The store's tables. docs/store-format.md describes them.
#pragma once

#include <cstdint>

#include "store/database.h"

namespace ctxfold::store {

// Versions 1 and 2 are opencode-headroom's, which therefore refuses a migrated file.
inline constexpr int64_t kSchemaVersion = 5;

// Makes a fresh connection ready: creates the tables, or backs up and migrates an opencode-headroom
// database. Throws, without writing, for a newer schema or another program's database.
void prepare_database(Database& database, int64_t now);

}  // namespace ctxfold::store
