#include "serve/http/message.h"

#include <brotli/decode.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <memory>
#include <span>

#include "ctxfold/ctxfold.h"
#include "text/json_tree.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::http {
namespace {

namespace json = boost::json;

struct Decoded {
  size_t size = 0;
  bool complete = false;
};

Decoded inflate_into(std::span<uint8_t> in, std::span<uint8_t> out) {
  constexpr int kGzipOrZlib = MAX_WBITS + 32;
  z_stream stream{.next_in = in.data(),
                  .avail_in = static_cast<uInt>(in.size()),
                  .next_out = out.data(),
                  .avail_out = static_cast<uInt>(out.size())};
  const bool ended =
      inflateInit2(&stream, kGzipOrZlib) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return {stream.total_out, ended};
}

Decoded unzstd_into(std::span<uint8_t> in, std::span<uint8_t> out) {
  const size_t size = ZSTD_decompress(out.data(), out.size(), in.data(), in.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return {out.size()};
  return ZSTD_isError(size) == 0 ? Decoded{size, true} : Decoded{};
}

Decoded unbrotli_into(std::span<uint8_t> in, std::span<uint8_t> out) {
  size_t size = out.size();
  const auto result = BrotliDecoderDecompress(in.size(), in.data(), &size, out.data());
  return {size, result == BROTLI_DECODER_RESULT_SUCCESS};
}

std::string decode(std::string body, const std::string& encoding) {
  if (encoding.empty() || encoding == "identity") return body;
  if (!text::is_one_of(encoding, "gzip deflate zstd br"))
    throw Refusal(415, "invalid_request", "Content-Encoding must be gzip, deflate, zstd or br");
  const auto decoder = encoding == "br"     ? unbrotli_into
                       : encoding == "zstd" ? unzstd_into
                                            : inflate_into;
  // Only the pages that get written take memory.
  const auto room = std::make_unique_for_overwrite<uint8_t[]>(kLargestBody + 1);
  const Decoded decoded = decoder({reinterpret_cast<uint8_t*>(body.data()), body.size()},
                                  {room.get(), kLargestBody + 1});
  if (decoded.size > kLargestBody) throw body_too_large();
  if (!decoded.complete) throw invalid_request("the body is not valid " + encoding);
  return {reinterpret_cast<const char*>(room.get()), decoded.size};
}

}  // namespace

JsonBody::JsonBody(Request& request)
    : text(decode(std::move(request.body), text::lowercase(request.header("content-encoding")))) {
  text.erase(0, text.size() - text::without_bom(text).size());
  const std::string mended = formats::without_lone_surrogates(text);
  try {
    constexpr size_t kLevelsToResult = 5;  // messages, message, content, block, content
    spans = formats::locate_json(mended, kLevelsToResult);
  } catch (const Error& error) {
    throw invalid_request(error.what());
  }
  boost::system::error_code error;
  value = json::parse(mended, error, {}, {.max_depth = text::JsonTree::kDeepest});
  if (error) throw invalid_request("the body is not valid UTF-8 JSON: " + error.message());
  if (!value.is_object()) throw invalid_request("the body must be a JSON object");
}

Response error_response(const Refusal& refusal) {
  const json::object error{{"type", refusal.type},
                           {"message", text::to_valid_utf8(refusal.what())}};
  return {refusal.status, serialize(json::object{{"error", error}})};
}

Response detail_response(unsigned status, std::string_view detail) {
  return {status, serialize(json::object{{"detail", text::to_valid_utf8(detail)}})};
}

}  // namespace ctxfold::http
