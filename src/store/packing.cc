#include "store/packing.h"

#include <zstd.h>

#include <memory>

#include "ctxfold/ctxfold.h"

namespace ctxfold::store {

std::string pack(std::string_view bytes) {
  constexpr int kLevel = 1;  // an agent is waiting, and entries live for days
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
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
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), frame.data(), frame.size()) !=
      size)
    return std::nullopt;
  return bytes;
}

}  // namespace ctxfold::store
