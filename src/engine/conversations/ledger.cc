#include "engine/conversations/ledger.h"

#include "text/digest.h"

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
  write_bytes(chain, encode(entry));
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

}  // namespace ctxfold::engine
