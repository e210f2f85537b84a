// The kinds of field that recordings have in common. One of the wrong type counts as absent.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/members.h"

namespace ctxfold::replay {

using formats::arguments_in, formats::exit_code_after, formats::text_in;
using formats::items_of, formats::Json, formats::member_of, formats::number_of, formats::string_of;

// Unix milliseconds, from such a number or from "2026-02-09T05:36:50.297Z"; else 0.
int64_t time_of(const Json& object, std::string_view key);

}  // namespace ctxfold::replay
