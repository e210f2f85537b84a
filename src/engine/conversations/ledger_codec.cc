#include "engine/conversations/ledger_codec.h"

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace ctxfold::engine {
namespace {

namespace json = boost::json;
using history::View;

constexpr std::array<std::string_view, 4> kKinds{"original", "pointers", "folded", "sparse"};

json::value parse_exactly(std::string_view bytes) {
  json::parse_options exact_bytes;
  exact_bytes.allow_invalid_utf8 = true;
  return json::parse(bytes, {}, exact_bytes);
}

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
  for (const json::value& range : change.at("kept").as_array()) {
    view.kept.push_back({range.at(0).to_number<size_t>(), range.at(1).to_number<size_t>()});
  }
  view.kept_exactly = change.at("keptExactly").as_bool();
  return {change.at("result").to_number<size_t>(), std::move(view)};
}

}  // namespace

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

std::string encode(const Folded& folded) {
  if (!folded.view) return "";
  return serialize(json::object{{"view", *folded.view},
                                {"hash", folded.hash},
                                {"strategy", folded.strategy},
                                {"rule", folded.rule}});
}

Folded decode_arrival(std::string_view bytes) {
  if (bytes.empty()) return {};
  try {
    const json::value stored = parse_exactly(bytes);
    const auto member = [&](const char* key) { return std::string(stored.at(key).as_string()); };
    return {member("view"), member("hash"), member("strategy"), member("rule")};
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace ctxfold::engine
