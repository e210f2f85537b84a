#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::store {

// One zstd frame with a checksum.
std::string pack(std::string_view bytes);
// Empty if the frame is damaged.
std::optional<std::string> unpack(std::string_view frame);

}  // namespace ctxfold::store
