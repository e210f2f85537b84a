// A Codex rollout: items of the Responses API, each in an envelope with its time, among events.
#include <algorithm>
#include <utility>

#include "hosts/codex/codex.h"
#include "text/digest.h"
#include "text/strings.h"
#include "text/tokens.h"

namespace ctxfold::hosts::codex {
namespace {

class CodexReader : public Recorder {
 public:
  CodexReader() : Recorder("messages") {}

  void read(const Json& line) {
    const std::string_view type = string_of(line, "type");
    const Json& payload = member_of(line, "payload");
    now_ms = time_of(line, "timestamp");
    if (payload.is_null()) return read_item(line);  // early rollouts have no envelopes
    recording.format = "codex";
    recording.host = &kHost;
    if (base_ && count_of(line, "ordinal") >= base_->end) {
      mark_inherited();
      unbilled_step_ = step_ = std::nullopt;
      base_.reset();
    }
    if (type == "response_item") {
      read_item(payload);
    } else if (type == "session_meta" && recording.id.empty()) {  // a fork's parent comes second
      recording.id = string_of(payload, "id");
      base_ = base_of(line);
      recording.directory = string_of(payload, "cwd");
      provider_ = string_of(payload, "model_provider");
    } else if (type == "turn_context") {
      use_model(provider_, string_of(payload, "model"));
    } else if (type == "compacted") {
      compact(payload);
    } else if (type == "token_usage_record") {
      read_usage(member_of(payload, "usage"));
    } else if (type == "event_msg") {
      read_event(string_of(payload, "type"), payload);
    }
  }

 private:
  // A response's items come together, so the first after anything else starts a step.
  size_t step() {
    if (!step_) unbilled_step_ = step_ = add_step(now_ms);
    return *step_;
  }

  bool is_user_turn(size_t turn) const {
    return recording.turns[turn].message.role == Message::Role::kUser;
  }

  void read_event(std::string_view type, const Json& event) {
    if (type == "thread_rolled_back") roll_back(number_of(event, "num_turns").value_or(0));
    if (type == "user_message" && recording.title.empty())
      recording.title = string_of(event, "message");
    if (type != "token_count") return;
    const Json& info = member_of(event, "info");
    if (const size_t window = count_of(info, "model_context_window"))
      use_model("", "").context_limit = window;
    read_usage(member_of(info, "last_token_usage"));
  }

  // The host repeats the last usage with other news, and newer releases write it in two forms.
  void read_usage(const Json& reported) {
    const Usage usage = formats::read_response_usage(reported);
    const std::string numbers =
        text::concat(usage.input, ' ', usage.cache_read, ' ', usage.cache_write, ' ', usage.output);
    if (!is_billed(usage) || std::exchange(last_usage_, numbers) == numbers) return;
    step_.reset();
    const std::optional<size_t> step = std::exchange(unbilled_step_, std::nullopt);
    if (!step) return add_side_request(usage);
    set_usage(*step, usage);
    // A fork gives new times to the lines that it copies.
    Turn& turn = recording.turns[*step];
    std::string identity = numbers;
    for (const Part& part : turn.message.parts) text::append(identity, part.call_id);
    turn.identity = text::quick_hash(identity);
  }

  void read_item(const Json& item) {
    formats::Entry entry = formats::read_response_item(item);
    if (entry.role == "assistant") {
      for (Part& part : entry.parts) unwrap_script(part);
      return add_parts(step(), std::move(entry.parts));
    }
    if (entry.role.empty()) return;
    step_.reset();
    if (entry.results.empty()) {
      read_words(
          std::move(entry.text),
          entry.role == "user" && !std::ranges::all_of(read_user_parts(item), &Part::injected));
    }
    for (auto& [given, block, key] : entry.results) {
      if (const auto place = find_call(given.call_id)) read_result(*place, std::move(given.text));
    }
  }

  void read_words(std::string words, bool typed) {
    const size_t number = add_user_turn(std::move(words), typed);
    Turn& turn = recording.turns[number];
    std::string_view rest = turn.message.parts[0].text;
    if (!text::consume(rest, "# AGENTS.md instructions for ")) return;
    turn.fixtures = {{Fixture::Kind::kInstructions,
                      text::concat(rest.substr(0, rest.find('\n')), "/AGENTS.md"),
                      text::estimate_tokens(rest.substr(0, rest.find("</INSTRUCTIONS>")))}};
  }

  void read_result(Place place, std::string output) {
    Part& result = set_result(place, std::move(output));
    take_header(result);
    origin(place).is_left_alone_unless_saved = is_unknown_script(result);
    if (result.text.starts_with(R"({"output":)")) {  // the shell's form before the header
      const Json wrapped = text::parse_or_null(result.text);
      if (const auto code = number_of(member_of(wrapped, "metadata"), "exit_code")) {
        result.exit_code = static_cast<int>(std::min<int64_t>(*code, INT32_MAX));
        result.text = string_of(wrapped, "output");
      }
    }
    if (text::contains(result.text, " tokens truncated…")) origin(place).cut = true;
  }

  void compact(const Json& payload) {
    step_.reset();
    const std::span<const Json> history = items_of(payload, "replacement_history");
    std::vector<size_t> kept = context();
    std::erase_if(kept, [&](size_t turn) { return !history.empty() || !is_user_turn(turn); });
    set_context(std::move(kept));
    if (history.empty()) add_note(std::string(string_of(payload, "message")));
    const size_t first = recording.turns.size();
    for (const Json& item : history) read_item(item);
    for (Turn& turn : std::span(recording.turns).subspan(first)) turn.inherited = true;
    unbilled_step_ = step_ = std::nullopt;
  }

  void roll_back(int64_t user_turns) {
    step_.reset();
    std::vector<size_t> kept = context();
    // The host's own notes stand beside a prompt, and go with it.
    for (; user_turns > 0 && !kept.empty(); --user_turns) {
      while (!kept.empty() && !is_user_turn(kept.back())) kept.pop_back();
      while (!kept.empty() && is_user_turn(kept.back())) kept.pop_back();
    }
    set_context(std::move(kept));
  }

  std::optional<Base> base_;  // while its records are being read
  std::optional<size_t> step_;
  std::optional<size_t> unbilled_step_;  // its usage can come after its results
  std::string provider_, last_usage_;
};

std::vector<std::filesystem::path> folders() {
  return {home() / "sessions", home() / "archived_sessions"};
}

bool is_item(const Json& record) {
  return string_of(record, "type") == "response_item" || formats::has_response_items({&record, 1});
}

}  // namespace

Recording read_items(std::span<const Json> items) {
  CodexReader reader;
  for (const Json& item : items) reader.read(item);
  return std::move(reader.recording);
}

std::optional<Base> base_of(const Json& first_record) {
  const Json& base = member_of(member_of(first_record, "payload"), "history_base");
  if (string_of(base, "thread_id").empty()) return std::nullopt;
  return Base{std::string(string_of(base, "thread_id")), count_of(base, "end_ordinal_exclusive")};
}

const Recordings kRecordings{folders, is_item, read_with<CodexReader>};

}  // namespace ctxfold::hosts::codex
