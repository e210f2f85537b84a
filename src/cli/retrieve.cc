#include "cli/command.h"

namespace ctxfold::cli {
namespace {

class Retrieve final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.text("HASH", retrieval_.hash, "The 24 hex digits in a view's marker", true);
    arguments.choice("--mode", retrieval_.mode,
                     {"summary", "query", "range", "head", "tail", "full"},
                     "By default the one that the other flags imply, or else full");
    arguments.text("--query", retrieval_.query, "Show the lines that hold this");
    arguments.count("--start-line", start_line_, 1, "The first line of a range");
    arguments.count("--end-line", end_line_, 1, "The last line of a range");
    arguments.count("--lines", retrieval_.lines, 1, "How many lines head or tail shows");
    arguments.count("--context-lines", retrieval_.context_lines, 0, "Lines around each match");
    arguments.count("--max-matches", retrieval_.max_matches, 1, "The most matches to show");
    arguments.count("--max-chars", retrieval_.max_chars, 1, "A bound on the whole reply");
    arguments.count("--page", retrieval_.page, 1, "One page, as a model would get it");
    arguments.setup(setup_);
  }

  int run() override {
    retrieval_.paged = false;
    retrieval_.start_line = start_line_;
    retrieval_.end_line = end_line_;
    if (retrieval_.mode.empty() && retrieval_.query.empty() && !start_line_ && !end_line_ &&
        !retrieval_.lines) {
      retrieval_.mode = "full";
    }
    const Retrieved retrieved = Engine(setup_).retrieve(retrieval_);
    if (!retrieved.found) throw Error(retrieved.text);
    print(retrieved.text);
    const bool may_add_newline = retrieval_.mode != "full" && !retrieval_.max_chars;
    if (may_add_newline && !retrieved.text.ends_with('\n')) print("\n");
    return 0;
  }

 private:
  Setup setup_;
  Retrieval retrieval_;
  std::optional<size_t> start_line_, end_line_;
};

const Registration retrieve_command("retrieve", "Print a stored original, or a part of it",
                                    make<Retrieve>);

}  // namespace
}  // namespace ctxfold::cli
