#include "replay/sources/records.h"

#include <zstd.h>

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "ctxfold/ctxfold.h"
#include "formats/json_spans.h"
#include "hosts/recording.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace json = boost::json;

constexpr size_t kChunk = size_t{1} << 17;

// dsh appends a frame for each write, so the last may be unfinished.
ByteSource decompressed(ByteSource frames) {
  const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return [frames = std::move(frames), context, chunk = std::string(kChunk, '\0'),
          input = ZSTD_inBuffer{}]() mutable {
    for (;;) {
      ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
      const size_t status = ZSTD_decompressStream(context.get(), &output, &input);
      if (ZSTD_isError(status) != 0)
        throw Error(text::concat("it cannot be decompressed: ", ZSTD_getErrorName(status)));
      if (output.pos > 0) return std::string_view(chunk.data(), output.pos);
      if (input.pos < input.size) continue;
      const std::string_view more = frames();
      if (more.empty()) return more;
      input = {more.data(), more.size(), 0};
    }
  };
}

}  // namespace

ByteSource open_bytes(const std::filesystem::path& file, std::function<void(size_t)> on_read) {
  const auto stream = std::make_shared<std::ifstream>(file, std::ios::binary);
  const auto refuse = [] {
    throw Error(text::concat("it cannot be read: ", std::strerror(errno)));
  };
  if (!*stream) refuse();
  ByteSource bytes = [stream, refuse, on_read = std::move(on_read),
                      chunk = std::string(kChunk, '\0'), total = size_t{0}]() mutable {
    if (!stream->read(chunk.data(), kChunk) && !stream->eof()) refuse();
    const auto size = static_cast<size_t>(stream->gcount());
    if (on_read) on_read(total += size);
    return std::string_view(chunk.data(), size);
  };
  const bool is_packed = text::is_one_of(text::lowercase(file.extension().string()), ".zst .zstd");
  return is_packed ? decompressed(std::move(bytes)) : bytes;
}

RecordStream::RecordStream(ByteSource source)
    : source_(std::move(source)), parser_({}, hosts::kLenient) {}

// Adds whole lines, so that no escape is cut in two. False at the end of the file.
bool RecordStream::read_more() {
  for (;;) {
    std::string_view bytes = source_();
    const bool at_end = bytes.empty();
    if (!std::exchange(has_begun_, true)) {
      if (bytes.substr(0, 4).find('\0') != std::string_view::npos)
        throw Error("it is not UTF-8 text; save it as UTF-8, not UTF-16");
      bytes = text::without_bom(bytes);
    }
    if (text_.size() - start_ + unfinished_line_.size() > hosts::kLargestRecording)
      throw Error("it holds a record larger than the limit of 512 MiB");
    const size_t whole = bytes.rfind('\n') + 1;
    if (whole == 0 && !at_end) {
      unfinished_line_ += bytes;
      continue;
    }
    unfinished_line_ += bytes.substr(0, whole);
    if (unfinished_line_.empty()) return false;
    text_ += formats::without_lone_surrogates(
        std::exchange(unfinished_line_, std::string(bytes.substr(whole))));
    return true;
  }
}

void RecordStream::drop_what_is_read() {
  if (2 * start_ < text_.size()) return;
  const std::string_view read = std::string_view(text_).substr(0, start_);
  lines_dropped_ += static_cast<size_t>(std::ranges::count(read, '\n'));
  text_.erase(0, std::exchange(start_, 0));
}

// Moves past white space. False at the end of the file.
bool RecordStream::find_start() {
  do {
    start_ = std::min(text_.find_first_not_of(" \t\r\n", start_), text_.size());
    drop_what_is_read();
  } while (start_ == text_.size() && read_more());
  return start_ < text_.size();
}

void RecordStream::skip_damage(size_t fault, std::string_view cause) {
  if (damage_.lines == 0) {
    const auto lines_before = std::ranges::count(std::string_view(text_).substr(0, fault), '\n');
    damage_.first = text::concat("line ", lines_dropped_ + static_cast<size_t>(lines_before) + 1,
                                 " (", cause, ')');
  }
  // An indented line belongs to a record that spans several.
  do {
    const size_t end = std::min(text_.find('\n', start_), text_.size() - 1) + 1;
    if (!text::is_blank(std::string_view(text_).substr(start_, end - start_))) ++damage_.lines;
    start_ = end;
    drop_what_is_read();
  } while ((start_ < text_.size() || read_more()) && text_[start_] != '{' && text_[start_] != '[');
}

std::optional<json::value> RecordStream::next() {
  while (find_start()) {
    parser_.reset(json::make_shared_resource<json::monotonic_resource>());
    boost::system::error_code error;
    size_t end = start_;
    do {
      end += parser_.write_some(std::string_view(text_).substr(end), error);
    } while (!error && !parser_.done() && read_more());
    if (!error && parser_.done() && (text_[start_] == '{' || text_[start_] == '[')) {
      start_ = end;
      ++records_;
      return parser_.release();
    }
    if (!error && !parser_.done() && text_.find("\n{", start_) == std::string::npos) {
      damage_.torn = true;
      start_ = text_.size();
    } else {
      skip_damage(error ? end : start_, error ? error.message() : "not a whole record");
    }
  }
  return std::nullopt;
}

}  // namespace ctxfold::replay
