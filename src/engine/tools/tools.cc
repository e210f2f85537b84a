
#include <algorithm>
#include <array>

#include "engine/state.h"
#include "history/guards.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::engine {
namespace {

namespace json = boost::json;

// Some models quote numbers, and give "" or 0 for every argument that they do not mean.
void drop_placeholders(json::object& arguments) {
  for (auto& [key, value] : arguments) {
    if (value.is_string() && !text::is_one_of(key, "hash id query text content")) {
      std::string_view digits = value.get_string();
      if (const auto number = text::consume_number(digits); number && digits.empty())
        value = *number;
    }
    const bool blank = value.is_string() && text::is_blank(value.get_string());
    if (value.is_object()) drop_placeholders(value.get_object());
    if (blank || (value == 0 && key != "contextLines")) value = nullptr;
  }
}

std::string retrieve(State& state, text::Fields& arguments, const std::string& conversation) {
  Retrieval retrieval{.conversation = conversation};
  text::assign(retrieval.hash, arguments.text("id"));
  text::assign(retrieval.hash, arguments.text("hash"));
  text::assign(retrieval.mode, arguments.text("mode"));
  text::assign(retrieval.query, arguments.text("query"));
  text::assign(retrieval.start_line, arguments.count("startLine", 1));
  text::assign(retrieval.end_line, arguments.count("endLine", 1));
  retrieval.lines = arguments.count("lines", 1);
  retrieval.context_lines = arguments.count("contextLines", 0);
  retrieval.max_matches = arguments.count("maxMatches", 1);
  retrieval.max_chars = arguments.count("maxChars", 1);
  retrieval.page = arguments.count("page", 1);

  // The model is told first if the text is out of date.
  std::string note;
  ignoring_failure([&] {  // a bad hash is explained below
    state.conversations.visit(conversation, [&](Conversation& known) {
      note = history::note_on_retrieval(known.transcript(), known.planner().liveness(),
                                        checked_hash(retrieval.hash));
    });
  });
  if (retrieval.max_chars && !note.empty()) {
    const size_t length = text::count_characters(note);
    if (*retrieval.max_chars <= length)
      return std::string(text::first_characters(note, *retrieval.max_chars));
    *retrieval.max_chars -= length;
  }
  const Retrieved retrieved = state.retrieve(retrieval);
  return retrieved.found ? note + retrieved.text : retrieved.text;
}

std::string compress(State& state, text::Fields& arguments, const std::string& conversation) {
  std::optional<std::string> text = arguments.text("text");
  if (!text) text = arguments.text("content");
  if (!text) arguments.refuse("text", "given");
  const Folded folded =
      fold_uncounted(state, {.conversation = conversation, .tool = "text", .text = *text});
  return folded.view.value_or(*text);
}

struct Tool {
  std::string_view name;
  std::string_view description;
  std::string_view parameters;
  std::string (*run)(State&, text::Fields&, const std::string& conversation);
  bool opt_in = false;
};

// Every word here is paid for in every request.
constexpr std::array kTools{
    Tool{
        "headroom_retrieve",
        "Get what was left out of a result: its hash, plus a gap's startLine and endLine, or a "
        "query.",
        R"({"type":"object","properties":{"hash":{"type":"string"},)"
        R"("mode":{"type":"string","enum":["summary","query","range","head","tail","full"]},)"
        R"("query":{"type":"string"},"startLine":{"type":"number"},"endLine":{"type":"number"},)"
        R"("lines":{"type":"number"},"contextLines":{"type":"number"},"maxMatches":{"type":"number"},)"
        R"("maxChars":{"type":"number"},"page":{"type":"number"}},"required":["hash"]})",
        retrieve},
    Tool{"headroom_stats", "Show ctxfold's token savings.",
         R"({"type":"object","properties":{"sessionOnly":{"type":"boolean"}}})", report_stats},
    Tool{"headroom_compress", "Fold a long text. The original stays retrievable.",
         R"({"type":"object","properties":{"text":{"type":"string"}},"required":["text"]})",
         compress, true},
    Tool{
        "ctxlite_dump", "List this conversation's parts with their ids, sizes and flags.",
        R"({"type":"object","properties":{"format":{"type":"string","enum":["markdown","json"]}}})",
        dump_history, true},
    Tool{
        "ctxlite_compact",
        "Fold tool results of this conversation; they stay retrievable. This rewrites the prompt "
        "cache, so fold many at once. Only reports unless dryRun is false.",
        R"({"type":"object","properties":{"selector":{"type":"object","properties":{)"
        R"("partIds":{"type":"array","items":{"type":"string"}},"filter":{"type":"object","properties":{)"
        R"("type":{"type":"string","enum":["text","reasoning","tool"]},"tool":{"type":"string"},)"
        R"("olderThanMessages":{"type":"number"},"largerThanTokens":{"type":"number"},)"
        R"("flaggedAs":{"type":"string","enum":["dead-reasoning","superseded-tool-result","large-error",)"
        R"("oversized-bash-output","duplicate-text"]}}}}},"dryRun":{"type":"boolean"},)"
        R"("confirmLargeOperation":{"type":"boolean"}},"required":["selector"]})",
        compact_history, true},
};

}  // namespace

std::vector<ToolDefinition> tool_definitions(const config::Options& options) {
  std::vector<ToolDefinition> definitions;
  for (const Tool& tool : kTools) {
    const bool wanted = !tool.opt_in || std::ranges::count(options.extra_tools, tool.name) > 0;
    if (options.enabled && wanted)
      definitions.push_back(
          {std::string(tool.name), std::string(tool.description), std::string(tool.parameters)});
  }
  return definitions;
}

std::string call_tool(State& state, std::string_view name, std::string_view arguments,
                      const std::string& conversation) {
  const auto* tool = std::ranges::find(kTools, name, &Tool::name);
  if (tool == kTools.end()) throw Error(text::concat("there is no tool named ", name));
  json::value parsed = text::parse_or_null(arguments);
  if (!parsed.is_object()) return "The arguments must be a JSON object.";
  drop_placeholders(parsed.get_object());
  try {
    text::Fields fields(parsed, "");
    return tool->run(state, fields, conversation);
  } catch (const Error& failure) {
    return text::concat(name, " failed: ", failure.what(), '.');
  }
}

}  // namespace ctxfold::engine
