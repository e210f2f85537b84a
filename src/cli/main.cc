#include <exception>

#include "cli/command.h"
#include "platform/process.h"

int main(int argc, char** argv) {
  ctxfold::platform::prepare_process();
  try {
    return ctxfold::cli::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    ctxfold::cli::warn(error.what());
    return 1;
  }
}
