#include "engine/store_handle.h"

namespace ctxfold::engine {

store::Store& StoreHandle::get() {
  if (!store_) {
    const store::Limits limits{storage_.max_entries, storage_.max_bytes, storage_.ttl,
                               storage_.busy_timeout};
    store_ = std::make_unique<store::Store>(storage_.in_memory ? "" : storage_.path, limits);
  }
  return *store_;
}

void StoreHandle::close_if_moved() {
  if (!store_ || !store_->database().has_moved()) return;
  store_.reset();
  resting_until_ = {};
}

}  // namespace ctxfold::engine
