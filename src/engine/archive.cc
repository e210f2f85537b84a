#include "ctxfold/archive.h"

#include <algorithm>
#include <set>

#include "engine/compaction/records.h"
#include "engine/state.h"
#include "fold/marker.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold {

using store::Store;

std::string_view marked_hash(std::string_view text) {
  return fold::find_marker(text).value_or(fold::Marker{}).hash;
}

Archive::Archive(Engine& engine) : state_(engine::State::of(engine)) {}

std::string Archive::whole_hash(const std::string& start) {
  if (start.empty() || start.size() >= text::kDigestLength) return start;
  const std::vector<ListedOriginal> found =
      state_.store.peek(&Store::list, OriginalFilter{.hash = text::lowercase(start)});
  if (found.size() > 1)
    throw Error(text::concat(found.size(), " hashes start with ", start, "; give more of it"));
  return found.empty() ? start : found[0].hash;
}

std::string Archive::whole_id(const std::string& start) {
  if (start.empty() || knows(start)) return start;
  std::set<std::string> ids;
  for (const ConversationFigures& one : conversations("")) ids.insert(one.id);
  for (const ListedOriginal& original : list({})) ids.insert(original.conversation);
  std::erase_if(ids, [&](const std::string& id) { return !id.starts_with(start); });
  const auto is_subagent = [&](const std::string& id) {
    return id.starts_with(*ids.begin() + '/');
  };
  if (ids.size() > 1 && !std::all_of(std::next(ids.begin()), ids.end(), is_subagent))
    throw Error(
        text::concat(ids.size(), " conversations' ids start with ", start, "; give more of it"));
  return ids.empty() ? start : *ids.begin();
}

Lookup Archive::inspect(std::string_view hash) {
  const std::string bare = engine::checked_hash(hash);
  Lookup lookup = state_.store.peek(&Store::get, std::nullopt, bare);
  if (lookup.status != Lookup::Status::kFound)
    lookup.miss = store::explain_miss(bare, lookup.status);
  engine::add_earlier_parts(state_, std::nullopt, lookup);
  return lookup;
}

std::vector<ListedOriginal> Archive::list(const OriginalFilter& filter) {
  OriginalFilter checked = filter;
  if (!filter.hash.empty()) checked.hash = engine::checked_hash(filter.hash);
  return state_.store.peek(&Store::list, checked);
}

StoreTotals Archive::totals() { return state_.store.peek(&Store::totals, std::nullopt); }

Counts Archive::counts(std::string_view first_day) {
  return state_.store.peek(&Store::read_counts, first_day);
}

std::vector<RequestRecord> Archive::requests(std::string_view first_day) {
  return state_.store.peek(&Store::read_requests, first_day);
}

std::vector<ConversationFigures> Archive::conversations(std::string_view first_day) {
  return state_.store.peek(&Store::read_conversations, first_day);
}

std::vector<SeenModel> Archive::models() { return state_.store.peek(&Store::read_models); }

bool Archive::knows(const std::string& conversation) {
  return state_.store.peek(&Store::knows, conversation);
}

bool Archive::share(std::string_view hash, const std::string& conversation) {
  const Lookup lookup = inspect(hash);
  return lookup.status == Lookup::Status::kFound &&
         state_.store.write(&Store::hold, conversation, lookup.entry.hash);
}

Purged Archive::purge(const Purge& purge) {
  engine::erase_sent_records(state_, purge);
  return state_.store.peek(&Store::purge, purge);
}

void Archive::open() {
  state_.store.read([](Store& /*store*/) {});
}

StoreHealth Archive::check() { return state_.store.peek(&Store::check); }

}  // namespace ctxfold
