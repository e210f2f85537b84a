#pragma once

namespace ctxfold::serve {

// Answers an adapter's frames from standard input on standard output, until either is closed.
void serve_stdio();

}  // namespace ctxfold::serve
