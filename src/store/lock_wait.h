#pragma once

#include <sqlite3.h>

#include <algorithm>
#include <chrono>

#include "store/database.h"

namespace ctxfold::store {

// Changes how long a connection waits for another writer, for as long as this lives.
class LockWait {
 public:
  LockWait(Database& database, std::chrono::milliseconds now, std::chrono::milliseconds afterwards)
      : database_(database), afterwards_(afterwards) {
    set(now);
  }
  ~LockWait() { set(afterwards_); }
  LockWait(const LockWait&) = delete;
  LockWait& operator=(const LockWait&) = delete;

 private:
  void set(std::chrono::milliseconds wait) {
    sqlite3_busy_timeout(database_.handle(),
                         static_cast<int>(std::min<int64_t>(wait.count(), INT32_MAX)));
  }

  Database& database_;
  std::chrono::milliseconds afterwards_;
};

}  // namespace ctxfold::store
