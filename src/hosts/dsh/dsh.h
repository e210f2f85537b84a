#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::dsh {

extern const Host kHost;
extern const Recordings kRecordings;

std::filesystem::path home();
// Where the host's note on a result that it has cut begins; the size if there is none.
size_t find_spill_note(std::string_view result);

}  // namespace ctxfold::hosts::dsh
