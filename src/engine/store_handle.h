#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "store/store.h"

namespace ctxfold::engine {

// Opens the store on first use, so that a run which folds nothing leaves no file.
class StoreHandle {
 public:
  explicit StoreHandle(const config::Storage& storage) : storage_(storage) {}

  store::Store& get();
  store::Store* if_open() { return store_.get(); }

  // If the file was deleted or replaced, what is written to it would not outlive this process.
  void close_if_moved();

  // Runs `work` on the store. After a failure that kept the agent waiting, such as a lock, the
  // same Error is thrown at once for a while, so that not every call waits.
  template <typename Work>
  auto use(Work work) {
    const auto start = std::chrono::steady_clock::now();
    if (start < resting_until_) throw Error(failure_);
    try {
      return work(get());
    } catch (const Error& error) {
      constexpr int kRestPerWait = 10;
      const auto now = std::chrono::steady_clock::now();
      failure_ = error.what();
      if (2 * (now - start) >= storage_.busy_timeout)
        resting_until_ = now + kRestPerWait * (now - start);
      throw;
    }
  }

 private:
  const config::Storage& storage_;
  std::unique_ptr<store::Store> store_;
  std::chrono::steady_clock::time_point resting_until_;
  std::string failure_;
};

}  // namespace ctxfold::engine
