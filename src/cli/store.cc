// The commands that show and change what the store holds.
#include <filesystem>
#include <map>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "platform/process.h"
#include "report/report.h"
#include "report/side_by_side.h"
#include "text/json_tree.h"
#include "text/lines.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::cli {
namespace {

constexpr size_t kWidestName = 48;

boost::json::array describe(const std::vector<ListedOriginal>& originals) {
  boost::json::array list;
  for (const ListedOriginal& original : originals) {
    list.push_back(boost::json::object{{"hash", original.hash},
                                       {"tool", original.tool},
                                       {"subject", original.subject},
                                       {"strategy", original.strategy},
                                       {"bytes", original.bytes},
                                       {"tokensBefore", original.tokens_before},
                                       {"tokensAfter", original.tokens_after},
                                       {"usedAt", original.used_at},
                                       {"conversation", original.conversation}});
  }
  return list;
}

std::string tabulate(const std::vector<ListedOriginal>& originals,
                     const std::vector<ConversationFigures>& conversations) {
  std::map<std::string, std::string> titles;
  for (const ConversationFigures& one : conversations) titles[one.id] = one.title;
  report::Table table("lllllrrl", {"Hash", "Last used", "Tool", "Path or command", "Strategy",
                                   "Tokens", "In view", "Conversation"});
  for (const ListedOriginal& original : originals) {
    const std::string& title = titles[original.conversation];
    table.add({original.hash, platform::local_time(original.used_at, "%Y-%m-%d %H:%M"),
               original.tool, text::abbreviate(original.subject, kWidestName), original.strategy,
               report::grouped(static_cast<int64_t>(original.tokens_before)),
               report::grouped(static_cast<int64_t>(original.tokens_after)),
               title.empty() ? original.conversation : text::abbreviate(title, kWidestName)});
  }
  return originals.empty() ? "No originals are stored.\n" : table.text();
}

void switch_folding(Command& command, bool on) {
  std::string conversation;
  command.add_option("CONVERSATION", conversation,
                     "Its id, or the start of that; by default the one that was used last");
  Engine engine(command.read_setup());

  if (!engine.describe().enabled) throw Error("ctxfold is switched off by its configuration");
  if (engine.describe().storage.in_memory)
    throw Error("the store is in memory, where no other process can reach it");
  const std::vector<RequestRecord> requests = Archive(engine).requests("");
  if (conversation.empty() && requests.empty())
    throw Error("no conversation has made a request yet; give its id");
  if (conversation.empty()) conversation = requests.back().conversation;
  conversation = Archive(engine).whole_id(conversation);
  if (!Archive(engine).knows(conversation))
    throw Error(conversation + " names no conversation; `ctxfold stats` lists the recent ones");
  engine.set_folding(conversation, on);
  print(text::concat("Folding is ", on ? "on" : "off", " in ", conversation,
                     ". What was sent stays as it is.\n"));
}

}  // namespace

void run_retrieve(Command& command) {
  Retrieval retrieval{.paged = false};
  command.add_option("HASH", retrieval.hash, "The hash in a view's marker, or its start")
      ->required();
  command
      .add_option("--mode", retrieval.mode,
                  "By default the one that the other flags imply, or else full")
      ->transform(
          CLI::IsMember({"summary", "query", "range", "head", "tail", "full"}, CLI::ignore_case));
  command.add_option("--query", retrieval.query, "Show the lines that hold this");
  command.add_count("--start-line", retrieval.start_line, 1, "The first line of a range");
  command.add_count("--end-line", retrieval.end_line, 1, "The last line of a range");
  command.add_count("--lines", retrieval.lines, 1, "How many lines head or tail shows");
  command.add_count("--context-lines", retrieval.context_lines, 0, "Lines around each match");
  command.add_count("--max-matches", retrieval.max_matches, 1, "The most matches to show");
  command.add_count("--max-chars", retrieval.max_chars, 1, "A bound on the whole reply");
  command.add_count("--page", retrieval.page, 1, "One page, as a model would get it");
  Engine engine(command.read_setup());

  if (retrieval.mode.empty() && retrieval.query.empty() && !retrieval.start_line &&
      !retrieval.end_line && !retrieval.lines)
    retrieval.mode = "full";
  retrieval.hash = Archive(engine).whole_hash(retrieval.hash);
  const Retrieved retrieved = engine.retrieve(retrieval);
  if (!retrieved.found) throw Error(retrieved.text);
  print(retrieved.text);
  const bool may_add_newline = retrieval.mode != "full" && !retrieval.max_chars;
  if (may_add_newline && !retrieved.text.ends_with('\n')) print("\n");
}

void run_explain(Command& command) {
  std::string hash;
  constexpr size_t kWithoutTerminal = 200;
  size_t width = platform::terminal_width().value_or(kWithoutTerminal);
  bool brief = false;
  bool json = false;
  command.add_option("HASH", hash, "The hash in a view's marker, or its start")->required();
  command.add_flag("--brief", brief, "Show only the ends of each long run of hidden lines");
  command.add_count("--width", width, 40, "Of both columns; the terminal's by default");
  command.add_flag("--json", json, "Print the facts, the original and the view as JSON");
  Engine engine(command.read_setup());

  Archive archive(engine);
  const Lookup found = archive.inspect(archive.whole_hash(hash));
  if (found.status != Lookup::Status::kFound) throw Error(found.miss);
  const OriginalInfo& entry = found.entry;
  if (json) {
    print(report::json_line({{"hash", entry.hash},
                             {"tool", entry.tool},
                             {"subject", entry.subject},
                             {"rule", entry.rule},
                             {"strategy", entry.strategy},
                             {"reason", entry.reason},
                             {"tokensBefore", entry.tokens_before},
                             {"tokensAfter", entry.tokens_after},
                             {"original", found.original},
                             {"view", entry.view}}));
    return;
  }
  report::Table facts("ll", {"Hash", entry.hash});
  facts.add({"Tool", entry.tool});
  if (!entry.subject.empty()) facts.add({"Of", text::abbreviate(entry.subject, 2 * kWidestName)});
  facts.add({"Rule", entry.rule.empty() ? "-" : entry.rule});
  facts.add({"Strategy", entry.strategy});
  facts.add({"Reason", entry.reason});
  facts.add({"Original", text::concat(text::counted(text::count_lines(found.original), "line"),
                                      ", ", report::size_text(found.original.size()))});
  facts.add({"Tokens", text::concat(entry.tokens_before, " without ctxfold, ", entry.tokens_after,
                                    " in the view")});
  print(facts.text() + '\n');
  if (entry.strategy == kRecordStrategy) return print(entry.view + '\n');
  const std::optional<std::string> line_view = text::json_line_view(found.original);
  std::vector<report::Row> rows =
      report::align(line_view ? *line_view : found.original, entry.view);
  if (brief) rows = report::shorten_runs(rows, 3);
  print(report::side_by_side_text(rows, entry.first_number, width));
}

void run_list(Command& command) {
  std::string conversation;
  size_t limit = SIZE_MAX;
  bool json = false;
  command.add_option("--conversation", conversation, "Only those that this conversation holds");
  command.add_count("--limit", limit, 1, "Only this many");
  command.add_flag("--json", json, "Print a JSON array");
  Engine engine(command.read_setup());

  Archive archive(engine);
  OriginalFilter filter;
  if (!conversation.empty()) filter.conversation = archive.whole_id(conversation);
  std::vector<ListedOriginal> originals = archive.list(filter);
  originals.resize(std::min(originals.size(), limit));
  print(json ? report::json_line(describe(originals))
             : tabulate(originals, archive.conversations("")));
}

void run_purge(Command& command) {
  std::vector<std::string> hashes;
  std::string conversation;
  std::optional<size_t> days;
  bool stats = false;
  bool all = false;
  command.add_option("HASH", hashes, "Erase these originals");
  command.add_option("--conversation", conversation,
                     "Erase a conversation, and the originals that no other holds");
  command.add_count("--older-than", days, 1, "Erase the originals unused for this many days");
  command.add_flag("--stats", stats, "Erase the counts behind `ctxfold stats`");
  command.add_flag("--all", all, "Erase everything, the counts too");
  const Setup setup = command.read_setup();

  // Two of them could mean either or both, and a wrong guess cannot be undone.
  if (int{!hashes.empty()} + int{!conversation.empty()} + int{days.has_value()} + int{stats} +
          int{all} !=
      1) {
    throw UsageError(
        "say what to erase, with one of HASH..., --conversation, --older-than, --stats, --all");
  }
  Engine engine(setup);
  Archive archive(engine);
  Purge purge{.content = all, .counts = all || stats};
  // A slip of a few letters must not erase anything.
  constexpr size_t kShortestStart = 4;
  if (!conversation.empty())
    purge.conversation =
        conversation.size() < kShortestStart ? conversation : archive.whole_id(conversation);
  const auto add = [&](const OriginalFilter& filter) {
    const std::vector<ListedOriginal> found = archive.list(filter);
    for (const ListedOriginal& original : found) purge.hashes.push_back(original.hash);
    return !found.empty();
  };
  if (days) {
    purge.unused_since = platform::days_ago(*days);
    add({.unused_since = purge.unused_since});
  }
  for (const std::string& given : hashes) {
    // An empty filter would select everything.
    if (given.empty() || !add({given.size() < kShortestStart ? given : archive.whole_hash(given)}))
      throw Error(given + " is not in the store; nothing was erased");
  }
  const Purged purged = archive.purge(purge);
  if (!purged.scrubbed)
    warn("another process is reading the store, so its write-ahead log is not emptied yet");
  print(stats ? "Erased the counts.\n"
              : text::concat("Erased ", text::counted(purged.originals, "original"),
                             all ? " and the counts.\n" : ".\n"));
  if (const std::string backup = engine.describe().storage.path + ".headroom-backup";
      all && std::filesystem::exists(backup)) {
    warn(text::concat(backup, " is left: it is a copy of opencode-headroom's old store"));
  }
}

void run_off(Command& command) { switch_folding(command, false); }
void run_on(Command& command) { switch_folding(command, true); }

}  // namespace ctxfold::cli
