#include <algorithm>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

template <bool On>
class Switch final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("CONVERSATION", conversation_, "Its id; by default the one that was used last");
    arguments.setup(setup_);
  }

  int run() override {
    Engine engine(setup_);
    if (!engine.describe().enabled) throw Error("ctxfold is switched off by its configuration");
    if (engine.describe().storage.in_memory)
      throw Error("the store is in memory, where no other process can reach it");
    const std::vector<RequestRecord> requests = Archive(engine).requests("");
    if (conversation_.empty() && requests.empty())
      throw Error("no conversation has made a request yet; give its id");
    if (conversation_.empty()) conversation_ = requests.back().conversation;
    if (std::ranges::count(requests, conversation_, &RequestRecord::conversation) == 0)
      warn(text::concat("no request of ", conversation_, " is on record; check the id"));
    engine.set_folding(conversation_, On);
    print(text::concat("Folding is ", On ? "on" : "off", " in ", conversation_,
                       ". What was sent stays as it is.\n"));
    return 0;
  }

 private:
  Setup setup_;
  std::string conversation_;
};

const Registration off_command("off", "Stop folding in one conversation", make<Switch<false>>);
const Registration on_command("on", "Resume folding in one conversation", make<Switch<true>>);

}  // namespace
}  // namespace ctxfold::cli
