#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "report/json_text.h"
#include "report/table.h"

namespace ctxfold::cli {
namespace {

boost::json::array describe(const std::vector<ListedOriginal>& originals) {
  boost::json::array list;
  for (const ListedOriginal& original : originals) {
    list.push_back(boost::json::object{{"hash", original.hash},
                                       {"tool", original.tool},
                                       {"strategy", original.strategy},
                                       {"bytes", original.bytes},
                                       {"tokensBefore", original.tokens_before},
                                       {"tokensAfter", original.tokens_after},
                                       {"usedAt", original.used_at},
                                       {"conversation", original.conversation}});
  }
  return list;
}

std::string tabulate(const std::vector<ListedOriginal>& originals) {
  report::Table table("llllrrrl", {"Hash", "Last used", "Tool", "Strategy", "Size", "Tokens",
                                   "In view", "Conversation"});
  for (const ListedOriginal& original : originals) {
    table.add({original.hash, platform::local_time(original.used_at, "%Y-%m-%d %H:%M"),
               original.tool, original.strategy, report::size_text(original.bytes),
               report::grouped(static_cast<int64_t>(original.tokens_before)),
               report::grouped(static_cast<int64_t>(original.tokens_after)),
               original.conversation});
  }
  return originals.empty() ? "No originals are stored.\n" : table.text();
}

class List final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("--conversation", conversation_, "Only those that this conversation holds");
    arguments.count("--limit", limit_, 1, "Only this many");
    arguments.flag("--json", json_, "Print a JSON array");
    arguments.setup(setup_);
  }

  int run() override {
    Engine engine(setup_);
    OriginalFilter filter;
    if (!conversation_.empty()) filter.conversation = conversation_;
    std::vector<ListedOriginal> originals = Archive(engine).list(filter);
    originals.resize(std::min(originals.size(), limit_.value_or(SIZE_MAX)));
    print(json_ ? report::json_text(describe(originals)) + '\n' : tabulate(originals));
    return 0;
  }

 private:
  Setup setup_;
  std::string conversation_;
  std::optional<size_t> limit_;
  bool json_ = false;
};

const Registration list_command("list", "List the stored originals, the last used first",
                                make<List>);

}  // namespace
}  // namespace ctxfold::cli
