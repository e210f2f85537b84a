#include "models/sized_message.h"

#include <algorithm>
#include <cmath>

#include "calls/call.h"
#include "ctxfold/figures.h"
#include "models/meter.h"
#include "text/digest.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::models {
namespace {

constexpr size_t kMostSources = 256;
constexpr std::string_view kOtherTools = "(other tools)";
constexpr size_t kClearedTokens = 7;  // a host's placeholder for a result

bool is_own_call(const Part& part) {
  return part.type == Part::Type::kTool && calls::is_own_tool(part.tool);
}

bool has_only_own_calls(const Message& message) {
  return std::ranges::any_of(message.parts, is_own_call) &&
         std::ranges::all_of(message.parts, [](const Part& part) {
           return part.type != Part::Type::kTool || is_own_call(part);
         });
}

size_t source_of(std::string_view tool, SourceNames& names) {
  const std::string_view name = text::first_bytes(tool, kLongestCountName);
  const auto known = std::find(names.begin() + kFirstTool, names.end(), name);
  if (known != names.end()) return static_cast<size_t>(known - names.begin());
  if (name != kOtherTools && (name.empty() || names.size() >= kMostSources))
    return source_of(kOtherTools, names);
  names.emplace_back(name);
  return names.size() - 1;
}

}  // namespace

SourceNames fixed_sources() {
  return {"(system prompt)",
          std::string(kOwnSource),
          "(user's text)",
          "(agent's reasoning and text)",
          "(tool inputs)",
          "(images, reminders, framing)",
          "(turns folded into records)"};
}

SizedText SizedText::of(std::string_view text) {
  return {text::quick_hash(text), text::estimate_tokens(text)};
}

uint64_t SizedMessage::identity_of(const Message& message) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  auto key = static_cast<uint64_t>(message.role);
  for (const Part& part : message.parts) {
    for (const std::string_view text :
         {part.cleared ? std::string_view() : part.text, std::string_view(part.arguments),
          std::string_view(part.call_id)})
      key = key * kOddMultiplier + text::quick_hash(text);
  }
  return key;
}

SizedMessage::SizedMessage(const Message& message, uint64_t identity, SourceNames& sources,
                           const Unfolded& unfolded)
    : key(identity),
      is_step(message.role == Message::Role::kAssistant),
      started_ms(message.started_ms),
      request_tokens(input_tokens(message.usage)),
      own_calls(static_cast<size_t>(std::ranges::count_if(message.parts, is_own_call))),
      only_own_calls(has_only_own_calls(message)) {
  for (size_t index = 0; index < message.parts.size(); ++index) {
    const Part& part = message.parts[index];
    const bool is_tool = part.type == Part::Type::kTool;
    reasons = reasons || part.type == Part::Type::kReasoning;
    if (!is_tool && part.text.empty()) continue;
    const bool own = only_own_calls || is_own_call(part);
    const size_t speaker = own             ? kOwn
                           : is_tool       ? kInputs
                           : is_step       ? kAgent
                           : part.injected ? kUnrecorded
                                           : kUser;
    const SizedText said = SizedText::of(is_tool ? part.arguments : part.text);
    blocks.push_back({index, speaker, false, own ? 0 : said.tokens, said, said});
    blocks.back().is_reasoning = part.type == Part::Type::kReasoning;
    if (is_step) reply_estimate += said.tokens;
    if (!is_tool) continue;

    const SizedText kept = part.cleared ? SizedText{0, kClearedTokens} : SizedText::of(part.text);
    const size_t alone = own            ? 0
                         : part.cleared ? kept.tokens
                                        : unfolded(part).value_or(kept.tokens);
    blocks.push_back({index, own ? kOwn : source_of(part.tool, sources), true, alone, kept, kept});
  }
  // A count far below the reply's text was taken before the reply had ended.
  if (2 * message.usage.output >= reply_estimate) reply_tokens = message.usage.output;
}

SizedMessage::Block* SizedMessage::result(size_t part) {
  const auto after = std::ranges::upper_bound(blocks, part, {}, &Block::part);
  return after != blocks.begin() && after[-1].part == part && after[-1].is_result ? &after[-1]
                                                                                  : nullptr;
}

int64_t SizedMessage::scaled(size_t estimate) const {
  return std::llround(scale * static_cast<double>(estimate));
}

double SizedMessage::reasoning_share(Side side) const {
  return side == kWith && fate != Fate::kWhole ? 0 : reasoning_sent;
}

int64_t SizedMessage::tokens(const Block& block, Side side) const {
  if (side == kWith && fate == Fate::kInRecord) return 0;
  const double share = block.is_result      ? results_sent
                       : block.is_reasoning ? reasoning_share(side)
                                            : 1;
  return std::llround(share * scale * static_cast<double>(block.estimate(side)));
}

void SizedMessage::count(Side side,
                         const std::function<void(size_t source, int64_t tokens)>& add) const {
  add(kFoldedTurns, folded_turns[side]);
  if (side == kWith ? fate == Fate::kInRecord : only_own_calls) return;
  for (const Block& block : blocks) add(block.source, tokens(block, side));
  if (reply_tokens > 0) {
    const auto hidden =
        static_cast<double>(reply_tokens) - static_cast<double>(scaled(reply_estimate));
    add(only_own_calls ? kOwn : kAgent,
        std::llround((reasons ? reasoning_share(side) : 1) * hidden));
  }
  add(only_own_calls ? kOwn : kUnrecorded, unrecorded);
}

int64_t SizedMessage::tokens(Side side) const {
  int64_t sum = 0;
  count(side, [&](size_t /*source*/, int64_t tokens) { sum += tokens; });
  return sum;
}

size_t SizedMessage::uncounted_estimate(Side side) const {
  size_t sum = 0;
  for (const Block& block : blocks) {
    if (block.is_result || reply_tokens == 0) sum += block.estimate(side);
  }
  return sum;
}

double reply_tokens(const Message& reply, double scale) {
  if (has_only_own_calls(reply)) return 0;
  if (reply.usage.output > 0) return static_cast<double>(reply.usage.output);
  size_t estimate = 0;
  for (const Part& part : reply.parts)
    estimate += text::estimate_tokens(part.type == Part::Type::kTool ? part.arguments : part.text);
  return scale * static_cast<double>(estimate);
}

}  // namespace ctxfold::models
