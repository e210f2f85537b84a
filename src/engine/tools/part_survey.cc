#include "engine/tools/part_survey.h"

#include <set>
#include <unordered_set>

#include "engine/conversations/conversation.h"
#include "text/strings.h"
#include "text/tokens.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

constexpr size_t kLargeErrorTokens = 800;
constexpr size_t kOversizedShellTokens = 2000;
constexpr size_t kShortestDuplicate = 20;
constexpr size_t kMessagesForFollowUp = 10;
constexpr size_t kAboutBytes = 60;

std::string first_words(std::string_view text) {
  text = text::trim_left(text);
  return text::abbreviate(text::trim_right(text.substr(0, text.find('\n'))), kAboutBytes);
}

SurveyedPart survey_result(const history::Result& result) {
  SurveyedPart part{.type = "tool",
                    .tokens = result.sent_tokens,
                    .about = first_words(result.call.subject),
                    .result = &result};
  if (result.fate != history::Fate::kLive) part.flags.emplace_back("superseded-tool-result");
  if (result.failed() && part.tokens >= kLargeErrorTokens) part.flags.emplace_back("large-error");
  if (result.call.action == calls::Action::kShell && part.tokens >= kOversizedShellTokens &&
      result.fate != history::Fate::kLive)
    part.flags.emplace_back("oversized-bash-output");
  return part;
}

}  // namespace

std::vector<SurveyedPart> survey_parts(const history::Transcript& transcript) {
  const auto& messages = transcript.messages();
  std::set<size_t> productive;  // the messages in which a tool call succeeded
  for (const history::Result& result : transcript.results()) {
    if (!result.failed()) productive.insert(result.message);
  }
  std::vector<SurveyedPart> parts;
  std::unordered_set<std::string_view> texts;
  auto result = transcript.results().begin();
  for (size_t i = 0; i < messages.size(); ++i) {
    for (const Part& part : messages[i].parts) {
      const bool is_tool = part.type == Part::Type::kTool;
      if (!is_tool && part.text.empty()) continue;
      const bool reasons = part.type == Part::Type::kReasoning;
      SurveyedPart& surveyed =
          parts.emplace_back(is_tool ? survey_result(*result++)
                                     : SurveyedPart{.type = reasons ? "reasoning" : "text",
                                                    .tokens = text::estimate_tokens(part.text),
                                                    .about = first_words(part.text)});
      surveyed.id = part_id(part);
      surveyed.message = i;
      const auto follow_up = productive.lower_bound(i);
      if (reasons && (follow_up == productive.end() || *follow_up > i + kMessagesForFollowUp))
        surveyed.flags.emplace_back("dead-reasoning");
      const std::string_view words = part.type == Part::Type::kText ? text::trim(part.text) : "";
      if (words.size() >= kShortestDuplicate && !texts.insert(words).second)
        surveyed.flags.emplace_back("duplicate-text");
    }
  }
  return parts;
}

}  // namespace ctxfold::engine
