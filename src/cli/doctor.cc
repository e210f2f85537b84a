// Checks the engine, configuration, store and hosts as seen from the current folder. It creates no
// store and changes no configuration.
#include <array>
#include <map>
#include <set>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "hosts/host.h"
#include "install/recipe.h"
#include "platform/clock.h"
#include "platform/files.h"
#include "platform/process.h"
#include "report/bill.h"
#include "serve/hook_log.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

namespace fs = std::filesystem;
using install::Recipe, install::Wiring;

enum class Level { kOk, kNote, kWarning, kFailure };

std::string age(std::optional<std::chrono::seconds> since) {
  if (!since) return "never";
  const int64_t minutes = since->count() / 60;
  if (minutes < 2) return "just now";
  if (minutes < 120) return text::counted(minutes, "minute") + " ago";
  const int64_t hours = minutes / 60;
  return (hours < 48 ? text::counted(hours, "hour") : text::counted(hours / 24, "day")) + " ago";
}

// Which of the four plugins that ctxfold replaces a name or path speaks of; empty for none.
std::string_view replaced_plugin(std::string_view name) {
  // The name under which opencode-headroom-plugin's script links it.
  if (text::contains(name, "headroom-context-compression")) return "opencode-headroom-plugin";
  for (const std::string_view plugin :
       {"opencode-headroom-plugin", "opencode-headroom", "dsh-headroom", "ctxlite"}) {
    if (text::contains(name, plugin)) return plugin;
  }
  return "";
}

class Doctor {
 public:
  explicit Doctor(Command& command) : command_(command) {}

  void examine(const Setup& setup) {
    check("engine",
          [&] { say(Level::kOk, CTXFOLD_VERSION " at " + platform::own_executable().string()); });
    check("config", [&] { check_config(setup); });
    for (const Recipe* host : hosts::recipes()) check(host->name, [&] { check_host(*host); });
    for (const hosts::Host* host : hosts::all()) {
      if (!host->command.empty()) check(std::string(host->name), [&] { check_wrapped(*host); });
    }
    for (const auto& entry : stores_) check("store", [&] { check_store(entry.second); });
  }

 private:
  template <typename Check>
  void check(std::string subject, Check run) {
    subject_ = std::move(subject);
    try {
      run();
    } catch (const std::exception& error) {
      say(Level::kFailure, error.what());
    }
  }

  void say(Level level, const std::string& words) {
    constexpr std::array kLabels{"ok    ", "-     ", "warn  ", "FAIL  "};
    constexpr size_t kSubjectWidth = 10;
    subject_.resize(kSubjectWidth, ' ');
    print(text::concat(kLabels.at(static_cast<size_t>(level)), subject_, words, '\n'));
    if (level == Level::kFailure) command_.has_failed = true;
  }

  // The options in a host's entry may name a store of their own.
  Description load(const Setup& setup) {
    Description options = Engine(setup).describe();
    stores_.try_emplace(options.storage.in_memory ? "" : options.storage.path, setup);
    return options;
  }

  void check_config(const Setup& setup) {
    const Description options = load(setup);
    config_is_valid_ = true;
    const std::string files = text::join(options.config_files, " and ");
    say(Level::kOk, files.empty() ? "the defaults; there is no config file" : "valid: " + files);
    for (const std::string& warning : options.warnings) say(Level::kWarning, warning);
    if (!options.enabled)
      say(Level::kWarning, "switched off by \"enabled\", CTXFOLD_DISABLE or HEADROOM_ENABLED");
  }

  void check_store(const Setup& setup) {
    Engine engine(setup);
    const Description::Storage& storage = engine.describe().storage;
    if (storage.in_memory) return say(Level::kNote, "in memory, where hooks leave no record");
    const std::string path = storage.path;
    fs::path existing = storage.path;
    while (!fs::exists(existing)) existing = existing.parent_path();
    if (!platform::is_writable(existing) || (existing != path && !fs::is_directory(existing)))
      throw Error(text::concat(path, " cannot be written, because of ", existing.string()));
    if (existing != path) return say(Level::kOk, path + " will be created on first use");

    Archive archive(engine);
    const StoreHealth health = archive.check();
    if (!health.is_sound) throw Error(path + " is damaged; delete it to start afresh");
    say(Level::kOk, path + " holds " + text::counted(archive.totals().entries, "original"));
    say(Level::kOk,
        text::concat("SQLite ", health.library_version, ", journal mode ", health.journal_mode));
    if (!platform::is_private(path))
      say(Level::kWarning, "other users may read it; run chmod 600 on it");
    check("model", [&] { report_models(archive.models()); });
  }

  void report_models(const std::vector<SeenModel>& latest_first) {
    std::set<std::string_view> hosts;
    for (const SeenModel& seen : latest_first) {
      if (!hosts.insert(seen.host).second) continue;
      const std::chrono::seconds since((platform::system_time() - seen.at) / 1000);
      say(Level::kOk,
          text::concat(seen.model.empty() ? "an unnamed one" : seen.model, " in ", seen.host, ", ",
                       age(since), ". ", report::what_ctxfold_does(seen)));
    }
    if (hosts.empty()) say(Level::kNote, "none has been seen yet");
  }

  void check_host(const Recipe& host) {
    std::map<std::string, std::set<fs::path>> copies;
    const std::vector<Wiring> wirings = host.wirings();
    for (const Wiring& wiring : wirings) {
      if (wiring.name == "ctxfold") {
        check(host.name, [&] { check_wiring(host, wiring); });
        std::set<fs::path>& folders = copies[wiring.scope];
        if (folders.insert(fs::weakly_canonical(wiring.folder)).second && folders.size() == 2)
          say(Level::kWarning, "two copies of ctxfold are installed; keep one");
      } else if (const std::string_view old = replaced_plugin(wiring.name); !old.empty()) {
        say(Level::kWarning,
            text::concat(old, " is active in ", wiring.source.string(),
                         "; remove it, since both would rewrite the same results"));
      }
    }
    if (!copies.empty()) host.check_version();
    if (copies.empty() && host.is_present()) {
      say(Level::kWarning, text::concat("not installed; run: ctxfold install ", host.name));
    } else if (copies.empty()) {
      say(Level::kNote, "not found on this machine");
    }
    if (!report_hooks(host) && !copies.empty())
      say(Level::kWarning, "no hook has fired yet; restart the host and have it run a tool");
  }

  void check_wrapped(const hosts::Host& host) {
    if (!platform::is_on_path(host.command)) return say(Level::kNote, "not found on this machine");
    const auto used = serve::since_hook_fired(host.name, serve::Hook::kHistory);
    say(used ? Level::kOk : Level::kNote, text::concat("start it with: ctxfold ", host.command,
                                                       "; last relayed request: ", age(used)));
    if (used && !host.guards_writes())
      say(Level::kWarning, "file reads stay whole until you trust ctxfold's hook under /hooks");
  }

  void check_wiring(const Recipe& host, const Wiring& wiring) {
    const std::string source = wiring.source.string();
    if (!wiring.folder.empty() && !fs::exists(wiring.folder / host.adapter)) {
      throw Error(text::concat(source, " names ", wiring.folder.string(), ", which has no ",
                               host.adapter, "; build it there, or run ctxfold install again"));
    }
    try {
      if (config_is_valid_ && !wiring.options.empty()) load({.options = wiring.options});
    } catch (const Error& error) {
      throw Error(text::concat(source, ": ", error.what()));
    }
    if (wiring.is_off) return say(Level::kWarning, "switched off in " + source);
    say(Level::kOk,
        text::concat("installed in ", source, wiring.caveat.empty() ? "" : "; ", wiring.caveat));
  }

  bool report_hooks(const Recipe& host) {
    bool fired = false;
    for (const hosts::Host* described : hosts::all()) {
      const std::string_view adapter = described->name;
      const auto results = serve::since_hook_fired(adapter, serve::Hook::kToolResult);
      const auto history = serve::since_hook_fired(adapter, serve::Hook::kHistory);
      if (!adapter.starts_with(host.name) || (!results && !history)) continue;
      say(Level::kOk, text::concat(adapter, " hooks last fired: tool result ", age(results),
                                   ", history ", age(history)));
      const auto restricted = serve::since_hook_fired(adapter, serve::Hook::kRestrictedHistory);
      if (restricted && history && *restricted <= *history + std::chrono::seconds(1)) {
        say(Level::kNote,
            "your organization keeps plugins out of compactions, so ctxfold makes no record and no "
            "pointer here");
      }
      fired = true;
    }
    return fired;
  }

  Command& command_;
  std::string subject_;
  std::map<std::string, Setup> stores_;
  bool config_is_valid_ = false;
};

}  // namespace

void run_doctor(Command& command) { Doctor(command).examine(command.read_setup()); }

}  // namespace ctxfold::cli
