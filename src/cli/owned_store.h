#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "config/load.h"
#include "engine/store_handle.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::cli {

// The configured store, for its owner to look into. One that does not exist reads as empty, and is
// not created.
class OwnedStore {
 public:
  explicit OwnedStore(const Setup& setup)
      : storage_(config::load_options(setup).storage),
        place_(storage_.in_memory ? "memory, where nothing outlives its process"
                                  : storage_.path.string()) {
    storage_.in_memory = storage_.in_memory || !std::filesystem::exists(storage_.path);
  }

  store::Store& get() { return handle_.get(); }
  store::Database& database() { return get().database(); }
  const std::string& place() const { return place_; }

 private:
  config::Storage storage_;
  std::string place_;
  engine::StoreHandle handle_{storage_};
};

// Throws unless `given` is a hash, in either case.
inline std::string checked_hash(std::string_view given) {
  given = text::trim(given);
  text::consume(given, "hash=");
  std::string hash = text::lowercase(given);
  if (text::is_digest(hash)) return hash;
  throw Error(text::concat('"', text::abbreviate(given, 60),
                           "\" is not a hash: give the 24 hex digits that end a marker"));
}

// The time this many days ago.
inline int64_t days_ago(size_t days) {
  constexpr int64_t kDayMs = int64_t{24} * 3600 * 1000;
  const int64_t now = store::system_time();
  return now - kDayMs * static_cast<int64_t>(std::min(days, static_cast<size_t>(now / kDayMs)));
}

}  // namespace ctxfold::cli
