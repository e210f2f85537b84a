#include "store/packing.h"

#include <zstd.h>

#include <atomic>
#include <memory>

#include "ctxfold/ctxfold.h"

namespace ctxfold::store {
namespace {

// A context is costly to make, so one is kept between uses. It is not thread_local, because MinGW
// frees a thread's variables before it runs their destructors.
template <typename Context, auto Create, auto Free>
class Lent {
 public:
  Lent() : context_(spare.exchange(nullptr)) {
    if (context_ == nullptr) context_ = Create();
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~Lent() { Free(spare.exchange(context_)); }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  Context* get() const { return context_; }

 private:
  static inline std::atomic<Context*> spare;
  Context* context_;
};

}  // namespace

std::string pack(std::string_view bytes) {
  // An agent is waiting, and entries live for days. For a small one, most of the time would go to
  // building the tables that a negative level does without.
  constexpr size_t kSmall = size_t{64} << 10;
  const int level = bytes.size() < kSmall ? -1 : 1;
  const Lent<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx> context;
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  // Not a string: most of the bound is never written, and so never takes up memory.
  const size_t bound = ZSTD_compressBound(bytes.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(bound);
  const size_t size = ZSTD_compress2(context.get(), frame.get(), bound, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0)
    throw Error(std::string("cannot compress an original: ") + ZSTD_getErrorName(size));
  return {frame.get(), size};
}

std::optional<std::string> unpack(std::string_view frame) {
  constexpr size_t kLargest = size_t{1} << 30;
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargest) return std::nullopt;
  std::string bytes(size, '\0');
  const Lent<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx> context;
  if (ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), frame.data(), frame.size()) !=
      size)
    return std::nullopt;
  return bytes;
}

}  // namespace ctxfold::store
