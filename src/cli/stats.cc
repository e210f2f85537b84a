#include "cli/command.h"
#include "engine/state.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

class Stats final : public Command {
 public:
  void declare(Arguments& arguments) override { arguments.setup(setup_); }

  int run() override {
    Engine engine(setup_);
    const store::Totals totals = engine.state().store.get().totals(std::nullopt);
    print(text::concat(text::counted(totals.entries, "original"), " of ", totals.original_bytes,
                       " bytes, stored in ", totals.stored_bytes, "\n", totals.tokens_before,
                       " tokens folded to ", totals.tokens_after, "\n"));
    return 0;
  }

 private:
  Setup setup_;
};

const Registration stats_command("stats", "Show what is stored and what it saved", make<Stats>);

}  // namespace
}  // namespace ctxfold::cli
