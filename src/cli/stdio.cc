#include "cli/command.h"
#include "serve/wire_stdio.h"

namespace ctxfold::cli {
namespace {

class Stdio final : public Command {
 public:
  void declare(Arguments& /*arguments*/) override {}

  int run() override {
    serve::serve_stdio();
    return 0;
  }
};

const Registration stdio_command("stdio", "Serve a host's adapter over standard input and output",
                                 make<Stdio>);

}  // namespace
}  // namespace ctxfold::cli
