#include "engine/conversations/ledger.h"

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <map>
#include <set>

#include "fold/marker.h"
#include "history/repeats/wording.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::engine {
namespace {

namespace json = boost::json;
using history::Result, history::Transcript, history::View;

constexpr std::array<std::string_view, 4> kKinds{"original", "pointers", "folded", "sparse"};

history::Change decode_change(const json::value& change) {
  const auto* kind = std::ranges::find(kKinds, std::string_view(change.at("kind").as_string()));
  View view{.kind = kind == kKinds.end() ? View::Kind::kFolded
                                         : static_cast<View::Kind>(kind - kKinds.begin()),
            .text = std::string(change.at("text").as_string()),
            .hash = std::string(change.at("hash").as_string()),
            .first_number = change.at("firstNumber").to_number<int64_t>()};
  for (const json::value& pointer : change.at("pointers").as_array()) {
    const auto field = [&](size_t index) { return pointer.at(index).to_number<size_t>(); };
    view.pointers.push_back(
        {{field(0), std::max(field(0), field(1))}, field(2), pointer.at(3).as_bool(), field(4)});
  }
  for (const json::value& range : change.at("kept").as_array())
    view.kept.push_back({range.at(0).to_number<size_t>(), range.at(1).to_number<size_t>()});
  view.kept_exactly = change.at("keptExactly").as_bool();
  return {change.at("result").to_number<size_t>(), std::move(view)};
}

// The stored form, which docs/store-format.md describes.
std::string encode(const LedgerEntry& entry) {
  json::array changes;
  for (const auto& [result, view, reason] : entry.changes) {
    json::array pointers;
    for (const history::Pointer& pointer : view.pointers) {
      pointers.push_back(json::array{pointer.lines.begin, pointer.lines.end, pointer.target,
                                     pointer.to_input, pointer.target_begin});
    }
    json::array kept;
    for (const text::LineRange range : view.kept)
      kept.push_back(json::array{range.begin, range.end});
    changes.push_back(json::object{{"result", result},
                                   {"kind", kKinds.at(static_cast<size_t>(view.kind))},
                                   {"text", view.text},
                                   {"hash", view.hash},
                                   {"firstNumber", view.first_number},
                                   {"pointers", std::move(pointers)},
                                   {"kept", std::move(kept)},
                                   {"keptExactly", view.kept_exactly}});
  }
  return serialize(json::object{{"messages", entry.messages}, {"changes", std::move(changes)}});
}

// Damaged bytes read as a request in which nothing was changed.
LedgerEntry decode_ledger_entry(std::string_view bytes) {
  try {
    const json::value stored = parse_exactly(bytes);
    LedgerEntry entry{stored.at("messages").to_number<size_t>()};
    for (const json::value& change : stored.at("changes").as_array())
      entry.changes.push_back(decode_change(change));
    return entry;
  } catch (const std::exception&) {
    return {};
  }
}

// Stands for the texts that a view was made from.
std::string basis_of(const Transcript& transcript, const Result& result, const View& view) {
  uint64_t basis = text::quick_hash(result.part.text);
  std::set<std::pair<size_t, bool>> targets;
  for (const history::Pointer& pointer : view.pointers)
    targets.emplace(pointer.target, pointer.to_input);
  for (const auto& [index, to_input] : targets) {
    if (index > result.index) return "";
    const Part& target = transcript.results()[index].part;
    basis = text::quick_hash(to_input ? target.arguments : target.text, basis);
  }
  return std::to_string(basis);
}

// A host can keep a view for longer than ctxfold keeps its records. If that has pointers, their
// targets are unknown, so it gets one that leads nowhere, and is made anew once it may change.
std::optional<View> view_without_receipt(const std::string& text, const Result& result) {
  const std::optional<fold::Marker> marker = fold::find_marker(text);
  if (!marker || result.listing.size() == 0) return std::nullopt;
  for (const int64_t first_number : {result.listing.first_number(), int64_t{1}}) {
    if (!history::names_original(marker->hash, result, first_number)) continue;
    View view{text::contains(text, "[… ") ? View::Kind::kFolded : View::Kind::kSparse, text,
              std::string(marker->hash), first_number};
    if (history::may_hold_pointers(text))
      view.pointers = {{{0, 1}, result.index, false, result.listing.size()}};
    return view;
  }
  return std::nullopt;
}

std::optional<View> view_in(const Replacement& sent, const Transcript& transcript,
                            const Result& result) {
  if (sent.receipt.empty()) return view_without_receipt(*sent.text, result);
  const size_t space = sent.receipt.find(' ');
  if (space == 0 || space == std::string::npos) return std::nullopt;
  LedgerEntry entry = decode_ledger_entry(std::string_view(sent.receipt).substr(space + 1));
  if (entry.changes.size() != 1) return std::nullopt;
  View& view = entry.changes[0].view;
  view.text = *sent.text;
  if (basis_of(transcript, result, view) != sent.receipt.substr(0, space)) return std::nullopt;
  return std::move(view);
}

}  // namespace

json::value parse_exactly(std::string_view bytes) {
  return json::parse(bytes, {}, {.allow_invalid_utf8 = true});
}

Replacement replacement_for(const Transcript& transcript, const Result& result, bool with_receipt) {
  Replacement replacement{result.message, result.position, result.view.text, "", result.view.hash};
  replacement.has_pointers = !result.view.pointers.empty();
  if (!with_receipt) return replacement;
  LedgerEntry entry{0, {{result.index, result.view}}};
  entry.changes[0].view.text.clear();
  replacement.receipt = text::concat(basis_of(transcript, result, result.view), ' ', encode(entry));
  return replacement;
}

SentRequest as_sent(const Transcript& transcript, size_t messages) {
  SentRequest sent{messages};
  for (const Result& result : transcript.results()) {
    if (result.message < messages && result.view.kind != View::Kind::kOriginal)
      sent.replacements.push_back(replacement_for(transcript, result, true));
  }
  return sent;
}

std::vector<history::Change> changes_to_match(const Transcript& transcript,
                                              const SentRequest& sent) {
  std::map<std::pair<size_t, size_t>, const Replacement*> views;
  for (const Replacement& replacement : sent.replacements) {
    if (replacement.text) views[{replacement.message, replacement.part}] = &replacement;
  }
  std::vector<history::Change> changes;
  for (const Result& result : transcript.results()) {
    if (result.part.cleared || result.part.stored) continue;
    const auto found = views.find({result.message, result.position});
    if (found == views.end()) {
      if (result.view.kind != View::Kind::kOriginal) changes.push_back({result.index});
    } else if (result.sent() != *found->second->text) {
      if (std::optional<View> view = view_in(*found->second, transcript, result))
        changes.push_back({result.index, std::move(*view), "as it was last sent"});
    }
  }
  return changes;
}

std::optional<std::string> Ledger::read_bytes(const std::string& key) {
  auto stored = store_.read(&Store::read_ledger, conversation_, key);
  if (!stored) return std::nullopt;
  if (!stored->own) ignoring_failure([&] { write_bytes(key, stored->bytes); });
  return std::move(stored->bytes);
}

void Ledger::write_bytes(const std::string& key, std::string_view bytes) {
  store_.write(&Store::write_ledger, conversation_, key, bytes);
}

std::optional<LedgerEntry> Ledger::read(const std::string& chain) {
  const std::optional<std::string> bytes = read_bytes(chain);
  return bytes ? std::optional(decode_ledger_entry(*bytes)) : std::nullopt;
}

void Ledger::write(const std::string& chain, const LedgerEntry& entry) {
  write_bytes(chain, encode(entry));
}

// A fork keeps its source's call ids. A caller that has none is known by its conversation.
std::string Ledger::scope_of(std::string_view call_id) const {
  return call_id.empty() ? "conversation " + conversation_ : text::concat("call ", call_id);
}

// A host may trim a view, and add to it after the marker.
std::optional<std::string> Ledger::read_view(std::string_view scope, std::string_view text) {
  const std::string_view hash = marked_hash(text);
  if (hash.empty()) return std::nullopt;
  const std::string_view trimmed = text::trim_left(text);
  std::optional<std::string> bytes = read_bytes(store::view_key(scope, trimmed, hash));
  return bytes || trimmed.size() == text.size() ? bytes
                                                : read_bytes(store::view_key(scope, text, hash));
}

void Ledger::record_view(std::string_view call_id, std::string_view view, std::string_view hash) {
  write_bytes(store::view_key(scope_of(call_id), text::trim_left(view), hash), "");
}

std::string Ledger::original_behind(std::string_view call_id, std::string_view text) {
  std::string hash(marked_hash(text));
  if (hash.empty()) return {};
  for (const std::string& scope : {scope_of(call_id), scope_of(""), std::string(store::kAnyCall)}) {
    if (read_view(scope, text)) return hash;
  }
  return planned_from(call_id, text) ? hash : "";
}

void Ledger::record_planned(const history::Result& result) {
  const View& view = result.view;
  write_bytes(store::view_key("planned " + scope_of(result.part.call_id),
                              text::trim_left(view.text), view.hash),
              view.pointers.empty() ? std::string_view() : result.part.text);
}

std::optional<std::string> Ledger::planned_from(std::string_view call_id, std::string_view text) {
  if (marked_hash(text).empty()) return std::nullopt;
  std::optional<std::string> found = read_view("planned " + scope_of(call_id), text);
  // Stores of schema 4 know only the views with pointers, by their exact text.
  return found ? found : read_bytes(text::digest_of_fields({"pointers", scope_of(call_id), text}));
}

}  // namespace ctxfold::engine
