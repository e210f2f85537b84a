#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "fold/draft.h"

namespace ctxfold::fold {

// Leaves out some parts of the document's text, which are in order and do not touch. A part that
// starts or ends within a line is marked there.
Draft leave_out(const Document& document, std::span<const std::string_view> parts);

// The start and the end, `characters` in all, cut between lines or words where one is near.
std::optional<Draft> head_and_tail(const Document& document, size_t characters);

}  // namespace ctxfold::fold
