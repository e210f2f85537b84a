#include "serve/mcp.h"

#include "cli/command.h"

namespace ctxfold::cli {
namespace {

class Mcp final : public Command {
 public:
  void declare(Arguments& arguments) override { arguments.setup(setup_); }

  int run() override {
    setup_.host = "mcp";
    serve::serve_mcp(setup_);
    return 0;
  }

 private:
  Setup setup_;
};

const Registration mcp_command("mcp",
                               "Serve the tools to an MCP client over standard input and output",
                               make<Mcp>);

}  // namespace
}  // namespace ctxfold::cli
