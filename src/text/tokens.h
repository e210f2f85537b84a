#pragma once

#include <string_view>

namespace ctxfold::text {

// An estimate of the o200k_base token count, in one pass and without a vocabulary.
size_t estimate_tokens(std::string_view text);

}  // namespace ctxfold::text
