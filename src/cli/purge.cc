#include "cli/command.h"
#include "cli/owned_store.h"
#include "store/counts.h"
#include "store/inventory.h"

namespace ctxfold::cli {
namespace {

class Purge final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.texts("HASH", hashes_, "Erase these originals");
    arguments.text("--conversation", conversation_,
                   "Erase a conversation, and the originals that no other holds");
    arguments.count("--older-than", days_, 1, "Erase the originals unused for this many days");
    arguments.flag("--stats", stats_, "Erase the counts behind `ctxfold stats`");
    arguments.flag("--all", all_, "Erase everything, the counts too");
    arguments.setup(setup_);
  }

  int run() override {
    // Two of them could mean either or both, and a wrong guess cannot be undone.
    if (int{!hashes_.empty()} + int{!conversation_.empty()} + int{days_.has_value()} + int{stats_} +
            int{all_} !=
        1) {
      warn("say what to erase, with one of HASH..., --conversation, --older-than, --stats, --all");
      return 2;
    }
    OwnedStore store(setup_);
    store::Database& database = store.database();
    const size_t before = store::count_originals(database);
    erase(store);
    const size_t erased = before - std::min(before, store::count_originals(database));
    if (!store::scrub(database))
      warn("another process is reading the store, so its write-ahead log is not emptied yet");
    print(stats_ ? "Erased the counts.\n"
                 : text::concat("Erased ", text::counted(erased, "original"),
                                all_ ? " and the counts.\n" : ".\n"));
    if (const std::string backup = store.place() + ".headroom-backup";
        all_ && std::filesystem::exists(backup)) {
      warn(text::concat(backup, " is left: it is a copy of opencode-headroom's old store"));
    }
    return 0;
  }

 private:
  void erase(OwnedStore& store) const {
    store::Database& database = store.database();
    if (all_ || stats_) store::erase_counts(database);
    if (all_) store::erase_content(database);
    if (!conversation_.empty()) {
      store::forget_requests(database, conversation_);
      store.get().forget(conversation_);
    }
    if (days_)
      store::erase_originals(database,
                             list_originals(database, {.unused_since = days_ago(*days_)}));
    if (!hashes_.empty()) store::erase_originals(database, named_originals(database));
  }

  std::vector<store::Listed> named_originals(store::Database& database) const {
    std::vector<store::Listed> originals;
    for (const std::string& given : hashes_) {
      const std::vector<store::Listed> found = list_originals(database, {checked_hash(given)});
      if (found.empty()) throw Error(given + " is not in the store; nothing was erased");
      originals.push_back(found.front());
    }
    return originals;
  }

  Setup setup_;
  std::vector<std::string> hashes_;
  std::string conversation_;
  std::optional<size_t> days_;
  bool stats_ = false;
  bool all_ = false;
};

const Registration purge_command("purge", "Erase stored originals or counts", make<Purge>);

}  // namespace
}  // namespace ctxfold::cli
