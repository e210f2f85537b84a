// The files in which adapters keep each conversation's last request. They quote originals, so what
// erases those must erase these too. docs/store-format.md describes them.
#pragma once

#include <filesystem>

#include "ctxfold/archive.h"

namespace ctxfold::engine {

// Throws Error if a file cannot be erased.
void erase_sent_records(const std::filesystem::path& folder, const Purge& purge);

}  // namespace ctxfold::engine
