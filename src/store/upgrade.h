#pragma once

#include "store/database.h"

namespace ctxfold::store {

// Takes schema 3 to schema 4, within the caller's transaction.
void upgrade_from_3(Database& database, int64_t now);

}  // namespace ctxfold::store
