#include "engine/conversations/ledger.h"

#include "fold/marker.h"
#include "store/view_key.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::engine {

std::optional<std::string> Ledger::read_bytes(const std::string& key) {
  auto stored =
      store_.read([&](store::Store& store) { return store.read_ledger(conversation_, key); });
  if (!stored) return std::nullopt;
  if (!stored->own) ignoring_failure([&] { write_bytes(key, stored->bytes); });
  return std::move(stored->bytes);
}

void Ledger::write_bytes(const std::string& key, std::string_view bytes) {
  store_.write([&](store::Store& store) { store.write_ledger(conversation_, key, bytes); });
}

std::optional<LedgerEntry> Ledger::read(const std::string& chain) {
  const std::optional<std::string> bytes = read_bytes(chain);
  return bytes ? std::optional(decode_ledger_entry(*bytes)) : std::nullopt;
}

void Ledger::write(const std::string& chain, const LedgerEntry& entry) {
  written_chain_ = chain;
  written_bytes_ = encode(entry);
  write_bytes(chain, written_bytes_);
}

bool Ledger::is_as_written(const std::string& chain) {
  return chain == written_chain_ && read_bytes(chain) == written_bytes_;
}

std::string Ledger::arrival_key(const ToolOutput& output) {
  return text::digest_of_fields(
      {output.lossless ? "lossless arrival" : "arrival", output.call_id, output.tool,
       output.arguments, output.is_error || output.exit_code.value_or(0) != 0 ? "error" : "",
       output.user_request, output.text});
}

std::optional<Folded> Ledger::read_arrival(const std::string& key) {
  const std::optional<std::string> bytes = read_bytes(key);
  return bytes ? std::optional(decode_arrival(*bytes)) : std::nullopt;
}

void Ledger::write_arrival(const std::string& key, const Folded& folded) {
  write_bytes(key, encode(folded));
}

// A fork keeps its source's call ids. A caller that has none is known by its conversation.
std::string Ledger::scope_of(std::string_view call_id) const {
  return call_id.empty() ? "conversation " + conversation_ : text::concat("call ", call_id);
}

void Ledger::record_view(std::string_view call_id, std::string_view view, std::string_view hash,
                         std::string_view seams) {
  write_bytes(store::view_key(scope_of(call_id), view, hash), seams);
}

history::Original Ledger::original_behind(std::string_view call_id, std::string_view text) {
  const std::string_view hash = fold::find_marker(text).value_or(fold::Marker{}).hash;
  if (hash.empty()) return {};
  for (const std::string& scope : {scope_of(call_id), scope_of(""), std::string(store::kAnyCall)}) {
    if (std::optional<std::string> seams = read_bytes(store::view_key(scope, text, hash)))
      return {std::string(hash), std::move(*seams)};
  }
  return {};
}

void Ledger::record_pointers(std::string_view call_id, std::string_view view,
                             std::string_view text) {
  write_bytes(text::digest_of_fields({"pointers", scope_of(call_id), view}), text);
}

std::optional<std::string> Ledger::without_pointers(std::string_view call_id,
                                                    std::string_view view) {
  if (!fold::find_marker(view)) return std::nullopt;
  return read_bytes(text::digest_of_fields({"pointers", scope_of(call_id), view}));
}

std::string Ledger::switch_key() const {
  return text::digest_of_fields({"folding", conversation_});
}

bool Ledger::is_folding() { return !store_.exists() || read_bytes(switch_key()) != "off"; }

void Ledger::set_folding(bool on) { write_bytes(switch_key(), on ? "" : "off"); }

}  // namespace ctxfold::engine
