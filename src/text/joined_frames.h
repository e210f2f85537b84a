#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::text {

// Some hosts delete CRs, which joins all the frames of a progress bar in one line. This leaves
// only the last frame of each such line. Empty if there is none.
std::optional<std::string> without_joined_frames(std::string_view text);

}  // namespace ctxfold::text
