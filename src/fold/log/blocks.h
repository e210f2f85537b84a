#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "fold/log/templates.h"
#include "text/lines.h"

namespace ctxfold::fold {

// A diagnostic with all that belongs to it: a traceback, a compiler's notes, an assertion's diff.
struct DiagnosticBlock {
  size_t headline = 0;
  text::LineRange lines;
  uint64_t cause = 0;  // equal for blocks that differ only in their name, place and surroundings
  Severity severity = Severity::kNone;
  bool is_repeat = false;  // a failure or finding that is left to another of its cause
};

// The blocks of a log, in order and without overlap.
std::vector<DiagnosticBlock> find_diagnostic_blocks(const TemplatedLog& log);

// What a line does in its block.
enum class BlockRole {
  kName,          // of the test that failed
  kCause,         // a message, a compared value, or anything else
  kPlace,         // a stack frame
  kSurroundings,  // quoted source
};
BlockRole role_in(const TemplatedLog& log, const DiagnosticBlock& block, size_t line);

// Where in the user's own code a block says that it happened.
struct BlockPlace {
  size_t line = 0;        // the headline, if it does not say
  std::string_view text;  // "a.c:3:5", a whole stack frame, or "3:5" under a file's name
};
BlockPlace place_of(const TemplatedLog& log, const DiagnosticBlock& block);

// Marks the frames of runtimes and frameworks in long stack traces, but for the one that threw and
// those that the user's code called. A compiler's list of the templates that led to an error is
// such a trace. It also lists every candidate that did not match, and the first few show why.
std::vector<bool> find_framework_frames(const TemplatedLog& log,
                                        std::span<const DiagnosticBlock> blocks);

}  // namespace ctxfold::fold
