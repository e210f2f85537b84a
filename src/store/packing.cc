#include <zstd.h>

#include <atomic>
#include <memory>

#include "store/store.h"

namespace ctxfold::store {
namespace {

// A context is costly to make, so one is kept between uses. It is not thread_local, because MinGW
// frees a thread's variables before it runs their destructors.
template <typename Context, auto Create, auto Free>
auto borrow() {
  static std::atomic<Context*> spare;
  Context* context = spare.exchange(nullptr);
  if (context == nullptr) context = Create();
  if (context == nullptr) throw std::bad_alloc();
  const auto give_back = [](Context* used) { Free(spare.exchange(used)); };
  return std::unique_ptr<Context, decltype(give_back)>(context, give_back);
}

}  // namespace

std::string pack(std::string_view bytes) {
  // An agent is waiting, and entries live for days. For a small one, most of the time would go to
  // building the tables that a negative level does without.
  constexpr size_t kSmall = size_t{64} << 10;
  const int level = bytes.size() < kSmall ? -1 : 1;
  const auto context = borrow<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>();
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
  const auto context = borrow<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>();
  if (ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), frame.data(), frame.size()) !=
      size)
    return std::nullopt;
  return bytes;
}

}  // namespace ctxfold::store
