#include "cli/command.h"
#include "platform/process.h"
#include "serve/wire_stdio.h"

namespace ctxfold::cli {
namespace {

class Stdio final : public Command {
 public:
  void declare(Arguments& /*arguments*/) override {}

  int run() override {
    // OpenCode v2 terminates its children before their plugins close them, with counts unwritten.
    platform::end_input_on_terminate();
    serve::serve_stdio();
    return 0;
  }
};

const Registration stdio_command("stdio", "Serve a host's adapter over standard input and output",
                                 make<Stdio>);

}  // namespace
}  // namespace ctxfold::cli
