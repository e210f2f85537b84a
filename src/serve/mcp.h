// A Model Context Protocol server: JSON-RPC, one message a line.
#pragma once

#include "ctxfold/ctxfold.h"

namespace ctxfold::serve {

// Answers standard input on standard output, until either is closed. Throws Error for invalid
// configuration.
void serve_mcp(const Setup& setup);

}  // namespace ctxfold::serve
