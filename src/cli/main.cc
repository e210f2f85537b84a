#include <exception>

#include "cli/command.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // Left to adapt these, malloc keeps tens of megabytes for good after one large output.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 << 20);
#endif
  try {
    return ctxfold::cli::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    ctxfold::cli::warn(error.what());
    return 1;
  }
}
