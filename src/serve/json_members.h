#pragma once

#include "formats/members.h"

namespace ctxfold::serve {
using formats::member_of, formats::string_of;
}  // namespace ctxfold::serve
