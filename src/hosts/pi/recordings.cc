// A Pi session: a header, then entries that form a tree. The model sees the path from the root to
// the newest entry, from its last compaction on.
#include <unordered_map>
#include <unordered_set>

#include "ctxfold/ctxfold.h"
#include "hosts/pi/pi.h"
#include "install/recipe.h"
#include "text/strings.h"

namespace ctxfold::hosts::pi {
namespace {

Usage pi_usage(const Json& holder) {
  const Json& usage = member_of(holder, "usage");
  return {count_of(usage, "input"), count_of(usage, "cacheRead"), count_of(usage, "cacheWrite"),
          count_of(usage, "output"), count_of(usage, "cacheWrite1h")};
}

class PiReader : public Recorder {
 public:
  PiReader() : Recorder("pi") {}

  void read(const Json& entry) {
    const std::string_view type = string_of(entry, "type");
    if (type == "session") {
      recording.id = string_of(entry, "id");
      recording.directory = string_of(entry, "cwd");
      return;
    }
    // The first format has no ids, and a damaged line leaves its child without a parent.
    const bool is_root = entry.is_object() && entry.get_object().contains("parentId") &&
                         member_of(entry, "parentId").is_null();
    const std::optional<size_t> last =
        nodes_.empty() ? std::nullopt : std::optional(nodes_.size() - 1);
    const std::optional<size_t> named = find(string_of(entry, "parentId"));
    const std::optional<size_t> parent = named || is_root ? named : last;
    nodes_.push_back({parent});
    if (const std::string_view id = string_of(entry, "id"); !id.empty())
      numbers_[std::string(id)] = nodes_.size() - 1;
    if (parent != last) follow_path();
    now_ms = time_of(entry, "timestamp");
    read_entry(type, entry);
  }

 private:
  struct Node {
    std::optional<size_t> parent;
    std::optional<size_t> turn;
    std::optional<Place> result;
    std::optional<size_t> first_kept;  // of a compaction
    std::optional<size_t> omits;
  };

  std::optional<size_t> find(std::string_view id) const {
    const auto found = numbers_.find(std::string(id));
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  void read_entry(std::string_view type, const Json& entry) {
    Node& node = nodes_.back();
    if (type == "message") return read_message(member_of(entry, "message"));
    if (type == "session_info") recording.title = string_of(entry, "name");
    if (type == "context_edit") read_edit(entry);
    if (type == "custom_message") node.turn = add_note(text_in(member_of(entry, "content")));
    if (type == "compaction" || type == "branch_summary")
      node.turn = add_note(std::string(string_of(entry, "summary")));
    if (type == "compaction") {
      node.first_kept = find(string_of(entry, "firstKeptEntryId")).value_or(nodes_.size() - 1);
      follow_path();
    }
    if (type == "usage") read_model(entry);
    add_side_request(pi_usage(entry));
  }

  void read_message(const Json& message) {
    const std::string_view role = string_of(message, "role");
    std::optional<size_t>& turn = nodes_.back().turn;
    if (offers_own_tools(items_of(message, "toolsAdded"))) recording.ran_with_ctxfold = true;
    if (role == "assistant") read_step(message);
    if (role == "toolResult") read_result(message);
    if (text::is_one_of(role, "user custom hookMessage"))
      turn = add_user_turn(text_in(member_of(message, "content")), role == "user");
    if (role == "bashExecution" && member_of(message, "excludeFromContext") != true)
      turn =
          add_note(text::concat(string_of(message, "command"), '\n', string_of(message, "output")));
  }

  // Notes the model that a record names, and what each kind of token cost there.
  void read_model(const Json& record) {
    Model& model = use_model(string_of(record, "provider"), string_of(record, "model"));
    if (const std::string_view api = string_of(record, "api"); !api.empty()) model.route = api;
    model.keeps_warm_ms = kHost.remedies.warm_minutes * 60'000;  // it does unless told not to
    const Usage usage = pi_usage(record);
    const Json& cost = member_of(member_of(record, "usage"), "cost");
    add_cost({.input = usage.input}, dollars_of(cost, "input"));
    add_cost({.cache_read = usage.cache_read}, dollars_of(cost, "cacheRead"));
    add_cost({.output = usage.output}, dollars_of(cost, "output"));
    add_cost({.cache_write = usage.cache_write, .cache_write_long = usage.cache_write_long},
             dollars_of(cost, "cacheWrite"));
  }

  void read_step(const Json& message) {
    read_model(message);
    // A reply that broke off is paid for, but never sent again.
    if (text::is_one_of(string_of(message, "stopReason"), "error aborted"))
      return add_side_request(pi_usage(message));
    const int64_t started = time_of(message, "timestamp");
    const size_t turn = add_step(started > 0 ? started : now_ms, pi_usage(message));
    nodes_.back().turn = turn;
    for (const Json& block : items_of(message, "content")) add_block(turn, block);
  }

  void read_result(const Json& message) {
    add_side_request(pi_usage(message));  // of a tool that asked a model
    const std::optional<Place> place = find_call(string_of(message, "toolCallId"));
    if (!place) return;
    nodes_.back().result = place;
    set_result(*place, text_in(member_of(message, "content")),
               member_of(message, "isError") == true);
    const Json& details = member_of(message, "details");
    const std::string_view saved = string_of(details, "fullOutputPath");
    origin(*place) = {!saved.empty(), std::string(saved),
                      number_of(member_of(details, "ctxfold"), "tokensBefore")};
  }

  void read_edit(const Json& entry) {
    const std::optional<size_t> target = find(string_of(entry, "targetId"));
    if (!target) return;
    const Json& replacement = member_of(entry, "replacement");
    if (const std::optional<Place> result = nodes_[*target].result) {
      edit({*result, text_in(member_of(replacement, "content"))});
    } else if (replacement.is_null()) {
      nodes_.back().omits = target;
      follow_path();
    }
  }

  // Sets the context to that of the newest entry.
  void follow_path() {
    std::vector<size_t> turns;
    std::unordered_set<size_t> omitted;
    const Node* compaction = nullptr;
    for (std::optional<size_t> at = nodes_.size() - 1; at; at = nodes_[*at].parent) {
      const Node& node = nodes_[*at];
      if (compaction != nullptr && at < compaction->first_kept) break;
      if (node.omits) omitted.insert(*node.omits);
      if (node.first_kept && compaction == nullptr) compaction = &node;
      if (node.turn && !node.first_kept && !omitted.contains(*at)) turns.push_back(*node.turn);
    }
    if (compaction != nullptr && compaction->turn) turns.push_back(*compaction->turn);
    set_context({turns.rbegin(), turns.rend()});
  }

  std::vector<Node> nodes_;
  std::unordered_map<std::string, size_t> numbers_;  // of the nodes, by id
};

std::vector<std::filesystem::path> folders() {
  std::string chosen;
  try {
    chosen = string_of(install::read_manifest(home() / "settings.json"), "sessionDir");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Pi needs no settings
  }
  return {folder_from("PI_CODING_AGENT_SESSION_DIR",
                      chosen.empty() ? (home() / "sessions").string() : chosen)};
}

bool is_message(const Json& record) {
  return string_of(record, "type") == "message" && member_of(record, "message").is_object();
}

}  // namespace

const Recordings kRecordings{folders, is_message, read_with<PiReader>, "*/pi-bash-*.log"};

}  // namespace ctxfold::hosts::pi
