// The commands that show and erase stored originals.
#include <filesystem>
#include <map>

#include "cli/command.h"
#include "ctxfold/archive.h"
#include "platform/clock.h"
#include "platform/process.h"
#include "report/report.h"
#include "report/side_by_side.h"
#include "text/json_lines.h"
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

}  // namespace

int run_retrieve(Arguments& arguments) {
  Retrieval retrieval{.paged = false};
  std::optional<size_t> start_line, end_line;
  arguments.text("HASH", retrieval.hash, "The hash in a view's marker, or its start", true);
  arguments.choice("--mode", retrieval.mode, {"summary", "query", "range", "head", "tail", "full"},
                   "By default the one that the other flags imply, or else full");
  arguments.text("--query", retrieval.query, "Show the lines that hold this");
  arguments.count("--start-line", start_line, 1, "The first line of a range");
  arguments.count("--end-line", end_line, 1, "The last line of a range");
  arguments.count("--lines", retrieval.lines, 1, "How many lines head or tail shows");
  arguments.count("--context-lines", retrieval.context_lines, 0, "Lines around each match");
  arguments.count("--max-matches", retrieval.max_matches, 1, "The most matches to show");
  arguments.count("--max-chars", retrieval.max_chars, 1, "A bound on the whole reply");
  arguments.count("--page", retrieval.page, 1, "One page, as a model would get it");
  const Setup setup = arguments.parse_with_setup();

  retrieval.start_line = start_line;
  retrieval.end_line = end_line;
  if (retrieval.mode.empty() && retrieval.query.empty() && !start_line && !end_line &&
      !retrieval.lines) {
    retrieval.mode = "full";
  }
  Engine engine(setup);
  retrieval.hash = Archive(engine).whole_hash(retrieval.hash);
  const Retrieved retrieved = engine.retrieve(retrieval);
  if (!retrieved.found) throw Error(retrieved.text);
  print(retrieved.text);
  const bool may_add_newline = retrieval.mode != "full" && !retrieval.max_chars;
  if (may_add_newline && !retrieved.text.ends_with('\n')) print("\n");
  return 0;
}

int run_explain(Arguments& arguments) {
  std::string hash;
  std::optional<size_t> width;
  bool brief = false;
  bool json = false;
  arguments.text("HASH", hash, "The hash in a view's marker, or its start", true);
  arguments.flag("--brief", brief, "Show only the ends of each long run of hidden lines");
  arguments.count("--width", width, 40, "Of both columns; the terminal's by default");
  arguments.flag("--json", json, "Print the facts, the original and the view as JSON");
  const Setup setup = arguments.parse_with_setup();

  Engine engine(setup);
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
    return 0;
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
  if (entry.strategy == "record") {
    print(text::concat(facts.text(), '\n', entry.view, '\n'));
    return 0;
  }
  const std::optional<std::string> line_view = text::json_line_view(found.original);
  std::vector<report::Row> rows =
      report::align(line_view ? *line_view : found.original, entry.view);
  if (brief) rows = report::shorten_runs(rows, 3);
  print(facts.text() + '\n');
  constexpr size_t kWithoutTerminal = 200;
  if (!width) width = platform::terminal_width();
  print(report::side_by_side_text(rows, entry.first_number, width.value_or(kWithoutTerminal)));
  return 0;
}

int run_list(Arguments& arguments) {
  std::string conversation;
  std::optional<size_t> limit;
  bool json = false;
  arguments.text("--conversation", conversation, "Only those that this conversation holds");
  arguments.count("--limit", limit, 1, "Only this many");
  arguments.flag("--json", json, "Print a JSON array");
  const Setup setup = arguments.parse_with_setup();

  Engine engine(setup);
  Archive archive(engine);
  OriginalFilter filter;
  if (!conversation.empty()) filter.conversation = archive.whole_id(conversation);
  std::vector<ListedOriginal> originals = archive.list(filter);
  originals.resize(std::min(originals.size(), limit.value_or(SIZE_MAX)));
  print(json ? report::json_line(describe(originals))
             : tabulate(originals, archive.conversations("")));
  return 0;
}

int run_purge(Arguments& arguments) {
  std::vector<std::string> hashes;
  std::string conversation;
  std::optional<size_t> days;
  bool stats = false;
  bool all = false;
  arguments.texts("HASH", hashes, "Erase these originals");
  arguments.text("--conversation", conversation,
                 "Erase a conversation, and the originals that no other holds");
  arguments.count("--older-than", days, 1, "Erase the originals unused for this many days");
  arguments.flag("--stats", stats, "Erase the counts behind `ctxfold stats`");
  arguments.flag("--all", all, "Erase everything, the counts too");
  const Setup setup = arguments.parse_with_setup();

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
  return 0;
}

}  // namespace ctxfold::cli
