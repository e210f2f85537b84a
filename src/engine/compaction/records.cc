#include "engine/compaction/records.h"

#include <boost/algorithm/string/join.hpp>
#include <boost/json/serialize.hpp>
#include <ranges>

#include "config/policy.h"
#include "engine/conversations/ledger.h"
#include "engine/state.h"
#include "text/digest.h"
#include "text/json.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

// Of a larger original the view is stored, with its hash.
constexpr size_t kLargestInlined = size_t{1} << 20;

std::string record_key(std::string_view hash) { return text::digest_of_fields({"record", hash}); }

std::vector<std::string> hashes_in(std::string_view list) {
  std::vector<std::string> hashes;
  for (const std::string_view hash : text::split(list, ' ')) {
    if (!hash.empty()) hashes.emplace_back(hash);
  }
  return hashes;
}

}  // namespace

std::optional<StoredRecord> Records::load(const std::string& hash) {
  const std::optional<std::string> bytes =
      Ledger(conversation_, state_.store).read_bytes(record_key(hash));
  const text::Json json = text::parse_or_null(bytes.value_or(""));
  if (!json.is_object()) return std::nullopt;
  return StoredRecord{hash, std::string(text::string_of(json, "text")),
                      std::string(text::string_of(json, "entries")),
                      hashes_in(text::string_of(json, "parts")),
                      hashes_in(text::string_of(json, "attachments"))};
}

std::optional<StoredRecord> Records::find_in(std::span<const Message> messages) {
  for (const Message& message : messages | std::views::reverse) {
    for (const Part& part : message.parts) {
      if (message.role != Message::Role::kUser || part.type != Part::Type::kText) continue;
      const std::string_view hash = compaction::hash_of_record(part.text);
      std::optional<StoredRecord> record = hash.empty() ? std::nullopt : load(std::string(hash));
      if (record && text::contains(part.text, record->text)) return record;
    }
  }
  return std::nullopt;
}

bool Records::hold(const StoredRecord& record) {
  bool has_all = true;
  const auto hold = [&](const std::string& hash) {
    return state_.store.write(&Store::hold, conversation_, hash);
  };
  state_.store.atomically([&] {
    for (const std::string& hash : record.parts) has_all &= hold(hash);
    for (const std::string& hash : record.attachments) hold(hash);
  });
  return has_all;
}

compaction::KnownResult Records::look_up(const Part& part, const calls::Call& call, Draft& draft) {
  const config::Policy policy = policy_for(state_.options, part.tool, call);
  compaction::KnownResult known{.is_preserved = policy.chosen && policy.rule->preserve};
  Ledger ledger(conversation_, state_.store);
  known.original = ledger.planned_from(part.call_id, part.text);
  if (known.original && known.original->empty()) known.original.reset();
  std::string hash = ledger.original_behind(part.call_id, known.original.value_or(part.text));
  if (!hash.empty()) {
    state_.store.read(&Store::hold, conversation_, hash);
    Lookup lookup = state_.store.read(&Store::get, conversation_, hash);
    if (lookup.original.size() > kLargestInlined) {
      draft.record.attachments.push_back(hash);
    } else if (lookup.status == Lookup::Status::kFound) {
      known.original = std::move(lookup.original);
    }
  }
  if (!policy.rule->ttl) return known;
  // A copy must not outlive the time that the user's rule gives it.
  if (hash.empty()) {
    hash = text::name_from(text::digest(part.text));
    draft.originals.push_back(
        {{.hash = hash, .tool = part.tool, .ttl = policy.rule->ttl}, part.text});
  }
  known.stored_as = text::concat("[stored apart: hash=", hash, "]\n");
  return known;
}

Records::Draft Records::fold(std::span<const Message> messages,
                             const std::optional<StoredRecord>& earlier, size_t window,
                             Purpose purpose) {
  Draft draft{earlier.value_or(StoredRecord())};
  StoredRecord& record = draft.record;
  compaction::TurnFolder folder(
      compaction::Record::decode(record.entries), record.text, state_.setup.worktree,
      [&](const Part& part, const calls::Call& call) { return look_up(part, call, draft); });
  folder.sections = boost::join(record.parts, " ") + '\n';
  state_.store.atomically([&] {
    for (const Message& message : messages) folder.add(message);
  });
  for (compaction::Original& attachment : folder.attachments) {
    record.attachments.push_back(attachment.entry.hash);
    draft.originals.push_back(std::move(attachment));
  }

  record.hash = text::name_from(text::digest_of_fields(
      {purpose == Purpose::kWayBack ? "way back" : text::concat(window), folder.sections}));
  record.parts.push_back(record.hash);
  if (purpose == Purpose::kWayBack) folder.record.keep_users_words();
  folder.record.shrink(window);
  record.text =
      text::to_valid_utf8(purpose == Purpose::kWayBack ? folder.record.write_way_back(record.hash)
                                                       : folder.record.write(record.hash));
  record.entries = folder.record.encode();
  draft.turns = folder.record.turns();
  draft.originals.push_back(
      {{.hash = record.hash,
        .tool = "conversation",
        .strategy = kRecordStrategy,
        .reason = purpose == Purpose::kWayBack ? "summarised by the host" : "folded into a record",
        .tokens_before = text::estimate_tokens(folder.sections),
        .tokens_after = text::estimate_tokens(record.text),
        .view = record.text},
       std::move(folder.sections)});
  return draft;
}

void Records::commit(const Draft& draft) {
  const StoredRecord& record = draft.record;
  const std::string bytes = boost::json::serialize(
      boost::json::object{{"text", record.text},
                          {"entries", record.entries},
                          {"parts", boost::join(record.parts, " ")},
                          {"attachments", boost::join(record.attachments, " ")}});
  state_.store.atomically([&] {
    for (const auto& [entry, original] : draft.originals)
      state_.store.write(&Store::put_text, conversation_, entry, original);
    state_.store.write(&Store::write_ledger, conversation_, record_key(record.hash), bytes);
  });
}

StoredRecord Records::restore(const Compaction& sent, std::span<const Message> messages) {
  const auto folded = messages.first(sent.first_kept);
  Draft draft = fold(folded, find_in(folded), 0, Purpose::kCompaction);
  OriginalInfo& own = draft.originals.back().entry;
  own.hash = draft.record.parts.back() = draft.record.hash =
      compaction::hash_of_record(sent.record);
  own.view = draft.record.text = sent.record;
  commit(draft);
  return std::move(draft.record);
}

// Each part starts with a line that names the parts before it.
void add_earlier_parts(State& state, const std::optional<std::string>& conversation,
                       Lookup& lookup) {
  if (lookup.entry.strategy != kRecordStrategy) return;
  const auto sections_of = [](std::string_view part) { return part.substr(part.find('\n') + 1); };
  std::string whole;
  const std::string_view own = lookup.original;
  for (const std::string& hash : hashes_in(own.substr(0, own.find('\n')))) {
    const Lookup part = state.store.read(&Store::get, conversation, hash);
    if (part.status == Lookup::Status::kFound) {
      whole += sections_of(part.original);
    } else {
      text::append_section(whole, "some turns are missing", store::explain_miss(hash, part.status));
    }
  }
  whole += sections_of(own);
  lookup.original = std::move(whole);
}

std::string write_way_back(State& state, const History& history) {
  const config::Options& options = state.options;
  if (!options.enabled || !options.keep_originals || !options.history.compaction ||
      options.excludes(history.model.provider) || !history.can_retrieve ||
      history.messages.empty() || !state.store.is_folding(history.conversation))
    return "";
  Records records(history.conversation, state);
  // The summary needs room too.
  const Records::Draft draft =
      records.fold(history.messages, records.find_in(history.messages),
                   history.model.context_limit / 2, Records::Purpose::kWayBack);
  records.commit(draft);
  return draft.record.text;
}

}  // namespace ctxfold::engine
