#pragma once

#include "hosts/recording.h"

namespace ctxfold::hosts::codex {

extern const Host kHost;
extern const Recordings kRecordings;

std::filesystem::path home();

// Bare items of the Responses API.
Recording read_items(std::span<const Json> items);

// The records of another thread that a fork starts with: those whose ordinal is below `end`.
struct Base {
  std::string thread;
  size_t end = 0;
};
std::optional<Base> base_of(const Json& first_record);

// In code mode, the model writes a script that calls the tools. Makes such a call that of the
// commands or the patch in it, if it holds nothing else.
void unwrap_script(Part& call);
// A script that is not seen through may print anything, so its result arrives as it is.
bool is_unknown_script(const Part& call);

// Leaves a command's plain output in a result, with its exit code. Returns the host's lines about
// the run, which go before any view of it.
std::string take_header(Part& result);
std::vector<Part> read_user_parts(const Json& message);

}  // namespace ctxfold::hosts::codex
