#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "config/options.h"
#include "store/store.h"

namespace ctxfold::engine {

using store::Store;

// For work that can wait: the next call that needs the store meets the same failure, and has
// someone to tell.
void ignoring_failure(auto work) {
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

// Lends the store to one thread at a time. It is opened on first use, so that a run which folds
// nothing leaves no file. `work` is a member of Store, or a function that takes one first.
class StoreHandle {
 public:
  explicit StoreHandle(const config::Storage& storage) : storage_(storage) {}

  // For work that only reads, and so waits for no other process.
  auto read(auto work, const auto&... arguments) {
    const std::scoped_lock lock(mutex_);
    if (!store_) open();
    return std::invoke(work, *store_, arguments...);
  }

  // After a failure that kept the agent waiting, such as a lock, the same Error is thrown at once
  // for a while, so that not every call waits.
  auto write(auto work, const auto&... arguments) {
    constexpr int kRestPerWait = 10;
    const std::scoped_lock lock(mutex_);
    const auto start = std::chrono::steady_clock::now();
    if (start < resting_until_) throw Error(failure_);
    try {
      return read(work, arguments...);
    } catch (const Error& error) {
      const auto now = std::chrono::steady_clock::now();
      failure_ = error.what();
      if (2 * (now - start) >= storage_.busy_timeout)
        resting_until_ = now + kRestPerWait * (now - start);
      throw;
    }
  }

  // Either all that `work` writes through this handle is committed, or none of it.
  void atomically(const std::function<void()>& work) {
    if (before_transaction) before_transaction();
    write(&Store::atomically, work);
  }

  // For the store's owner: on an empty store if there is none yet, and never resting.
  auto peek(auto work, const auto&... arguments) {
    return exists() ? read(work, arguments...) : std::invoke(work, Store("", {}), arguments...);
  }

  // The user's switch for a conversation.
  bool is_folding(std::string_view id) { return !exists() || read(&Store::is_folding, id); }

  bool is_open() {
    const std::scoped_lock lock(mutex_);
    return store_.has_value();
  }

  bool exists() { return is_open() || storage_.reads_saved || (!storage_.in_memory && has_file()); }

  // If the file was deleted or replaced, what is written to it would not outlive this process.
  void close_if_moved() {
    const std::scoped_lock lock(mutex_);
    if (!store_ || !store_->database().has_moved()) return;
    store_.reset();
    resting_until_ = {};
  }

  std::function<void()> before_transaction;  // where tests put faults in

 private:
  bool has_file() const {
    std::error_code error;
    return std::filesystem::exists(storage_.path, error);
  }

  void open() {
    store_.emplace(storage_.in_memory ? "" : storage_.path, storage_);
    if (storage_.reads_saved && has_file())
      ignoring_failure(
          [&] { store_->fall_back_on(std::make_unique<Store>(storage_.path, storage_)); });
  }

  const config::Storage& storage_;
  std::recursive_mutex mutex_;
  std::optional<Store> store_;
  std::chrono::steady_clock::time_point resting_until_;
  std::string failure_;
};

}  // namespace ctxfold::engine
