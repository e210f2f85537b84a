
#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/process.h"
#include "report/json_text.h"
#include "report/side_by_side.h"
#include "report/table.h"
#include "text/json_lines.h"
#include "text/lines.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

size_t terminal_width() {
  constexpr size_t kWithoutTerminal = 200;
  return platform::terminal_width().value_or(kWithoutTerminal);
}

class Explain final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("HASH", hash_, "The 24 hex digits in a view's marker", true);
    arguments.flag("--brief", brief_, "Show only the ends of each long run of hidden lines");
    arguments.count("--width", width_, 40, "Of both columns; the terminal's by default");
    arguments.flag("--json", json_, "Print the facts, the original and the view as JSON");
    arguments.setup(setup_);
  }

  int run() override {
    Engine engine(setup_);
    const Lookup found = Archive(engine).inspect(hash_);
    if (found.status != Lookup::Status::kFound) throw Error(found.miss);
    const OriginalInfo& entry = found.entry;
    if (json_) {
      print(report::json_text({{"hash", entry.hash},
                               {"tool", entry.tool},
                               {"rule", entry.rule},
                               {"strategy", entry.strategy},
                               {"reason", entry.reason},
                               {"tokensBefore", entry.tokens_before},
                               {"tokensAfter", entry.tokens_after},
                               {"original", found.original},
                               {"view", entry.view}}) +
            '\n');
      return 0;
    }
    report::Table facts("ll", {"Hash", entry.hash});
    facts.add({"Tool", entry.tool});
    facts.add({"Rule", entry.rule.empty() ? "-" : entry.rule});
    facts.add({"Strategy", entry.strategy});
    facts.add({"Reason", entry.reason});
    facts.add({"Original", text::concat(text::counted(text::count_lines(found.original), "line"),
                                        ", ", report::size_text(found.original.size()))});
    facts.add({"Tokens", text::concat(entry.tokens_before, " without ctxfold, ", entry.tokens_after,
                                      " in the view")});
    const std::optional<std::string> line_view = text::json_line_view(found.original);
    std::vector<report::Row> rows =
        report::align(line_view ? *line_view : found.original, entry.view);
    if (brief_) rows = report::shorten_runs(rows, 3);
    print(facts.text() + '\n');
    print(report::side_by_side_text(rows, entry.first_number, width_.value_or(terminal_width())));
    return 0;
  }

 private:
  Setup setup_;
  std::string hash_;
  std::optional<size_t> width_;
  bool brief_ = false;
  bool json_ = false;
};

const Registration explain_command("explain",
                                   "Show an original beside its view, and why it was folded",
                                   make<Explain>);

}  // namespace
}  // namespace ctxfold::cli
