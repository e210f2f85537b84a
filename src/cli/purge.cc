#include <filesystem>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

class PurgeCommand final : public Command {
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
    Engine engine(setup_);
    Archive archive(engine);
    const Purged purged = archive.purge(select(archive));
    if (!purged.scrubbed)
      warn("another process is reading the store, so its write-ahead log is not emptied yet");
    print(stats_ ? "Erased the counts.\n"
                 : text::concat("Erased ", text::counted(purged.originals, "original"),
                                all_ ? " and the counts.\n" : ".\n"));
    if (const std::string backup = engine.describe().storage.path + ".headroom-backup";
        all_ && std::filesystem::exists(backup)) {
      warn(text::concat(backup, " is left: it is a copy of opencode-headroom's old store"));
    }
    return 0;
  }

 private:
  Purge select(Archive& archive) const {
    Purge purge{.content = all_, .counts = all_ || stats_};
    if (!conversation_.empty()) purge.conversation = conversation_;
    const auto add = [&](const OriginalFilter& filter) {
      const std::vector<ListedOriginal> found = archive.list(filter);
      for (const ListedOriginal& original : found) purge.hashes.push_back(original.hash);
      return !found.empty();
    };
    if (days_) add({.unused_since = platform::days_ago(*days_)});
    for (const std::string& given : hashes_) {
      // An empty filter would select everything.
      if (given.empty() || !add({given}))
        throw Error(given + " is not in the store; nothing was erased");
    }
    return purge;
  }

  Setup setup_;
  std::vector<std::string> hashes_;
  std::string conversation_;
  std::optional<size_t> days_;
  bool stats_ = false;
  bool all_ = false;
};

const Registration purge_command("purge", "Erase stored originals or counts", make<PurgeCommand>);

}  // namespace
}  // namespace ctxfold::cli
