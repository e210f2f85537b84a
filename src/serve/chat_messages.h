#pragma once

#include "formats/chat.h"

namespace ctxfold::serve {
using formats::Chat, formats::content_with_text, formats::read_chat;
}  // namespace ctxfold::serve
