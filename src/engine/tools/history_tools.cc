// ctxlite's tools, with which an agent looks at its own history and folds parts of it.
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "engine/state.h"
#include "models/meter.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

namespace json = boost::json;

constexpr size_t kMostPartsListed = 200;
constexpr size_t kMostPartsUnconfirmed = 20;
constexpr size_t kMostTokensUnconfirmed = 10'000;
constexpr size_t kLargeErrorTokens = 800;
constexpr size_t kOversizedShellTokens = 2000;
constexpr size_t kShortestDuplicate = 20;
constexpr size_t kMessagesForFollowUp = 10;
constexpr size_t kAboutBytes = 60;

constexpr std::string_view kNotSeen =
    "No request of this conversation has been seen yet; call again in the next step.";
constexpr std::string_view kPartTypes = "text reasoning tool";
constexpr std::string_view kPartFlags =
    "dead-reasoning superseded-tool-result large-error oversized-bash-output duplicate-text";

struct SurveyedPart {
  std::string id;
  size_t message = 0;
  size_t position = 0;
  std::string_view type;
  size_t tokens = 0;  // as it is sent now
  std::string about;
  std::vector<std::string_view> flags;
  // For a tool.
  const history::Result* result = nullptr;
  std::string_view tool, state;
};

std::string first_words(std::string_view text) {
  text = text::trim_left(text);
  return text::abbreviate(text::trim_right(text.substr(0, text.find('\n'))), kAboutBytes);
}

SurveyedPart survey_result(const history::Result& result) {
  SurveyedPart part{.id = part_id(result.part),
                    .message = result.message,
                    .position = result.position,
                    .type = "tool",
                    .tokens = result.sent_tokens,
                    .about = first_words(result.call.subject),
                    .result = &result,
                    .tool = result.part.tool};
  if (result.view.kind == history::View::Kind::kFolded) part.state = "folded";
  if (result.view.kind == history::View::Kind::kPointers) part.state = "pointers";
  if (result.part.cleared) part.state = "cleared";
  if (result.fate != history::Fate::kLive) part.flags.emplace_back("superseded-tool-result");
  if (result.failed() && part.tokens >= kLargeErrorTokens) part.flags.emplace_back("large-error");
  if (result.call.action == calls::Action::kShell && part.tokens >= kOversizedShellTokens &&
      result.fate != history::Fate::kLive)
    part.flags.emplace_back("oversized-bash-output");
  return part;
}

std::vector<SurveyedPart> survey_parts(const history::Transcript& transcript) {
  std::vector<SurveyedPart> parts;
  std::set<size_t> productive;  // the messages in which a tool call succeeded
  for (const history::Result& result : transcript.results()) {
    if (!result.failed()) productive.insert(result.message);
    parts.push_back(survey_result(result));
  }
  std::unordered_set<std::string_view> texts;
  for (size_t i = 0; i < transcript.messages().size(); ++i) {
    const std::vector<Part>& given = transcript.messages()[i].parts;
    for (size_t position = 0; position < given.size(); ++position) {
      const Part& part = given[position];
      if (part.type == Part::Type::kTool || part.text.empty()) continue;
      const bool reasons = part.type == Part::Type::kReasoning;
      parts.push_back({part_id(part), i, position, reasons ? "reasoning" : "text",
                       text::estimate_tokens(part.text), first_words(part.text)});
      const auto follow_up = productive.lower_bound(i);
      if (reasons && (follow_up == productive.end() || *follow_up > i + kMessagesForFollowUp))
        parts.back().flags.emplace_back("dead-reasoning");
      const std::string_view words = reasons ? "" : text::trim(part.text);
      if (words.size() >= kShortestDuplicate && !texts.insert(words).second)
        parts.back().flags.emplace_back("duplicate-text");
    }
  }
  std::ranges::sort(parts, {},
                    [](const auto& part) { return std::pair(part.message, part.position); });
  return parts;
}

size_t total_tokens(const std::vector<SurveyedPart>& parts) {
  size_t tokens = 0;
  for (const SurveyedPart& part : parts) tokens += part.tokens;
  return tokens;
}

std::string markdown_table(const std::vector<SurveyedPart>& parts) {
  std::string table =
      "| part | message | type | tokens | state | flags | about |\n|-|-|-|-|-|-|-|\n";
  for (const SurveyedPart& part : parts) {
    text::append(table, "| ", part.id, " | ", part.message, " | ",
                 part.result != nullptr ? part.tool : part.type, " | ", part.tokens, " | ",
                 part.state, " |");
    for (const std::string_view flag : part.flags) text::append(table, ' ', flag);
    text::append(table, " | ", boost::replace_all_copy(part.about, "|", "\\|"), " |\n");
  }
  return table;
}

json::array json_list(const std::vector<SurveyedPart>& parts) {
  json::array list;
  for (const SurveyedPart& part : parts) {
    list.push_back(json::object{{"partId", part.id},
                                {"message", part.message},
                                {"type", part.type},
                                {"tool", part.tool},
                                {"tokens", part.tokens},
                                {"state", part.state},
                                {"flags", json::array(part.flags.begin(), part.flags.end())},
                                {"about", part.about}});
  }
  return list;
}

// A reply has to fit the hosts' limits, and the largest parts are the ones worth folding.
void keep_largest(std::vector<SurveyedPart>& parts) {
  if (parts.size() <= kMostPartsListed) return;
  std::ranges::stable_sort(parts, std::greater(), &SurveyedPart::tokens);
  parts.resize(kMostPartsListed);
  std::ranges::stable_sort(parts, {}, &SurveyedPart::message);
}

std::vector<SurveyedPart> select(const text::Fields& arguments,
                                 const history::Transcript& transcript,
                                 std::set<std::string>& unknown_ids) {
  const auto selector = arguments.object("selector");
  const auto ids = selector ? selector->texts("partIds") : std::nullopt;
  const auto filter = selector ? selector->object("filter") : std::nullopt;
  if (ids) unknown_ids = {ids->begin(), ids->end()};
  if (!filter && unknown_ids.empty())
    arguments.refuse("selector", "an object with partIds or filter");
  std::vector<SurveyedPart> parts = survey_parts(transcript);
  if (!unknown_ids.empty())
    std::erase_if(parts, [&](const SurveyedPart& part) { return unknown_ids.erase(part.id) == 0; });
  if (!filter) return parts;

  const auto type = filter->word("type", kPartTypes);
  const auto tool = filter->text("tool");
  const auto older_than = filter->count("olderThanMessages", 0);
  const auto larger_than = filter->count("largerThanTokens", 0);
  const auto flag = filter->word("flaggedAs", kPartFlags);
  filter->refuse_others();
  std::erase_if(parts, [&](const SurveyedPart& part) {
    return (type && part.type != *type) || (tool && !text::glob_matches(*tool, part.tool)) ||
           (older_than && transcript.messages().size() - part.message <= *older_than) ||
           (larger_than && part.tokens <= *larger_than) ||
           (flag && std::ranges::count(part.flags, *flag) == 0);
  });
  return parts;
}

// Empty for a part that may be folded.
std::string_view protection_of(const SurveyedPart& part) {
  const history::Result* result = part.result;
  if (result == nullptr) return "only tool results are folded";
  if (part.state == "cleared" || part.state == "folded") return "already folded";
  if (result->exempt) return "preserved by policy";
  return !result->call.reads.empty() && !result->failed() && result->fate == history::Fate::kLive
             ? "the latest live view of a file"
             : "";
}

// What folding `parts` costs at once, in words.
std::string cost_of_folding(const std::vector<SurveyedPart>& parts,
                            const Conversation& conversation) {
  if (parts.empty()) return "";
  const history::Transcript& transcript = conversation.transcript();
  const models::Prices& prices = conversation.terms().prices;
  const size_t messages = transcript.messages().size();
  const models::CacheEntries cache(
      prices, transcript.request_ends(), messages,
      [&](size_t message) { return transcript.weight(message).blocks; });
  size_t rewritten = 0;
  for (size_t i = cache.first_miss(parts.front().result->message); i < messages; ++i)
    rewritten += transcript.weight(i).tokens;
  rewritten -= std::min(rewritten, total_tokens(parts));
  std::string cost = text::concat("\nCost: the cache is written again for about ", rewritten,
                                  " tokens, at the price of ",
                                  std::llround(models::rewrite_cost(prices, real(rewritten))),
                                  " uncached ones. Each later request saves at most ",
                                  std::llround(prices.read * real(total_tokens(parts))), '.');
  if (conversation.terms().binds_reasoning())
    cost += " This model also loses all its reasoning after the first folded result.";
  return cost;
}

std::string dump(text::Fields& arguments, const Conversation& conversation) {
  const bool as_json = arguments.word("format", "markdown json") == "json";
  std::vector<SurveyedPart> parts = survey_parts(conversation.transcript());
  const size_t count = parts.size();
  const size_t tokens = total_tokens(parts);
  keep_largest(parts);
  if (as_json)
    return serialize(
        json::object{{"totalParts", count}, {"totalTokens", tokens}, {"parts", json_list(parts)}});
  return text::concat(
      text::counted(count, "part"), ", about ", tokens, " tokens",
      parts.size() < count ? text::concat("; the largest ", parts.size(), " are listed") : "",
      ".\n\n", markdown_table(parts));
}

std::string compact(text::Fields& arguments, const Conversation& conversation, Registry& registry) {
  const bool dry_run = arguments.flag("dryRun").value_or(true);
  const bool confirmed = arguments.flag("confirmLargeOperation").value_or(false);
  if (conversation.terms().on_edit == models::OnEdit::kRefused) {
    return "Nothing can be folded: this model's reasoning is bound to the earlier text, and on "
           "this route a change could make every later request fail.";
  }
  std::set<std::string> unknown_ids;
  std::vector<SurveyedPart> parts = select(arguments, conversation.transcript(), unknown_ids);

  std::map<std::string_view, size_t> left_alone;
  if (!unknown_ids.empty()) left_alone["no such part"] = unknown_ids.size();
  std::erase_if(parts, [&](const SurveyedPart& part) {
    return !protection_of(part).empty() && ++left_alone[protection_of(part)] > 0;
  });
  const size_t tokens = total_tokens(parts);
  const bool needs_confirmation =
      !confirmed && (parts.size() > kMostPartsUnconfirmed || tokens > kMostTokensUnconfirmed ||
                     (conversation.terms().binds_reasoning() && !parts.empty()));

  std::string reply =
      text::concat(text::counted(parts.size(), "part"), " of about ", tokens, " tokens");
  if (dry_run) {
    reply = text::concat("Dry run: ", reply, " would be folded. To do it, pass dryRun: false",
                         needs_confirmation ? " and confirmLargeOperation: true." : ".");
  } else if (needs_confirmation) {
    reply = text::concat("Nothing was folded: ", reply, " need confirmLargeOperation: true.");
  } else {
    std::set<std::string> ids;
    for (const SurveyedPart& part : parts) ids.insert(part.id);
    if (!ids.empty()) registry.add(conversation.id(), std::move(ids));
    reply += " will be folded from the next request on. headroom_retrieve gives them back.";
  }
  reply += cost_of_folding(parts, conversation);
  for (const auto& [reason, count] : left_alone)
    text::append(reply, "\nLeft alone: ", count, " (", reason, ").");
  keep_largest(parts);
  return dry_run && !parts.empty() ? text::concat(reply, "\n\n", markdown_table(parts)) : reply;
}

}  // namespace

std::string dump_history(State& state, text::Fields& arguments, const std::string& id) {
  std::string reply(kNotSeen);
  state.conversations.visit(id, [&](Conversation& known) { reply = dump(arguments, known); });
  return reply;
}

std::string compact_history(State& state, text::Fields& arguments, const std::string& id) {
  std::string reply(kNotSeen);
  state.conversations.visit(
      id, [&](Conversation& known) { reply = compact(arguments, known, state.registry); });
  return reply;
}

}  // namespace ctxfold::engine
