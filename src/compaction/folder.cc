#include "compaction/folder.h"

#include <algorithm>

#include "calls/paths.h"
#include "text/digest.h"
#include "text/lines.h"
#include "text/sections.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::compaction {
namespace {

// At each end, since what people say about a paste stands before or after it.
constexpr size_t kKeptOfPaste = 3000;
constexpr size_t kKeptOfNotice = 600;
// A shorter text of the host's, such as "[Request interrupted]", is about its own place.
constexpr size_t kShortestRepeated = 120;

bool is_prompt(const Part& part) {
  return part.type == Part::Type::kText && !part.injected && !text::is_blank(part.text) &&
         !holds_record(part);
}

// The host passes on a job's news, a command's output or an attached file in a tag that says so.
// Anything else may be an instruction.
bool is_passed_on(std::string_view said) {
  if (!text::consume(said, "<")) return false;
  const std::string_view tag = said.substr(0, std::min<size_t>(said.find('>'), 40));
  if (tag != "path") return text::contains_any(tag, {"notification", "stdout", "stderr"});
  said.remove_prefix(std::min(said.size(), tag.size() + 1));
  return !calls::is_instruction_file(said.substr(0, said.find('<')));
}

// So that nobody but the user can speak under the user's heading.
std::string without_headings(std::string_view said) {
  const bool imitates = text::contains_any(said, {"## User", "## Host", "[ctxfold: end"});
  return imitates ? fenced(said) : std::string(said);
}

}  // namespace

bool is_call(const Part& part) {
  return part.type == Part::Type::kTool || part.type == Part::Type::kUnfinishedCall;
}

bool holds_record(const Part& part) { return !hash_of_record(part.text).empty(); }

bool starts_turn(const Message& message) {
  return message.role == Message::Role::kUser &&
         std::ranges::any_of(message.parts, [](const Part& part) {
           return is_prompt(part) || (part.type == Part::Type::kImage && !part.injected);
         });
}

TurnFolder::TurnFolder(Record earlier, std::string_view earlier_text, std::string_view directory,
                       Look look)
    : record(std::move(earlier)),
      earlier_text_(earlier_text),
      directory_(calls::normalise_path(directory, "")),
      look_(std::move(look)) {}

void TurnFolder::add(const Message& message) {
  if (starts_turn(message)) record.begin_turn();
  const bool by_agent = message.role == Message::Role::kAssistant;
  const bool ends_turn = std::ranges::none_of(message.parts, is_call);
  for (const Part& part : message.parts) {
    if (is_call(part)) {
      add_call(part);
    } else if (part.type == Part::Type::kImage) {
      record.add(
          {by_agent ? Entry::Kind::kRemark : Entry::Kind::kPrompt,
           text::concat("[ctxfold: an image stood here: hash=", attach("image", part.image), ']')});
    } else if (part.type != Part::Type::kText || text::is_blank(part.text)) {
      continue;
    } else if (by_agent && !part.injected) {
      add_section("you", part.text);
      record.add(
          {ends_turn ? Entry::Kind::kAnswer : Entry::Kind::kRemark, without_headings(part.text)});
    } else if (is_prompt(part)) {
      add_prompt(part.text);
    } else {
      const std::string_view said = part.text;
      const size_t at = earlier_text_.empty() ? said.npos : said.find(earlier_text_);
      add_host_text(said.substr(0, at));
      if (at != said.npos) add_host_text(said.substr(at + earlier_text_.size()));
    }
  }
}

void TurnFolder::add_section(std::string_view title, std::string_view body) {
  text::append_section(sections, text::concat("turn ", record.turns(), ", ", title), body);
}

std::string TurnFolder::attach(const char* kind, std::string_view content) {
  std::string hash = text::name_from(text::digest(content));
  attachments.push_back(
      {{.hash = hash, .tool = kind, .strategy = "attachment"}, std::string(content)});
  return hash;
}

void TurnFolder::add_prompt(std::string_view words) {
  add_section("the user", words);
  if (words.size() <= kLongPaste) return record.add({Entry::Kind::kPrompt, std::string(words)});
  const std::string_view start = text::first_bytes(words, kKeptOfPaste);
  const std::string_view end = text::last_bytes(words, kKeptOfPaste);
  const text::Lines lines(words);
  record.add({Entry::Kind::kPrompt,
              text::concat(start, "\n[ctxfold: lines ", lines.line_at(start.size()) + 1, '-',
                           lines.line_at(words.size() - end.size()) + 1,
                           " of this long message are left out: hash=", attach("paste", words),
                           "]\n", end)});
}

void TurnFolder::add_host_text(std::string_view said) {
  if (text::is_blank(said)) return;
  add_section("the host", said);
  if (is_passed_on(text::trim(said))) {
    const std::string_view start = text::first_bytes(said, kKeptOfNotice);
    const std::string_view rest =
        start.size() < said.size() ? "… [ctxfold: the rest is left out]" : "";
    return record.add({Entry::Kind::kNotice, without_headings(text::concat(start, rest))});
  }
  const std::string place = said.size() < kShortestRepeated ? text::concat(record.turns()) : "";
  record.add(
      {Entry::Kind::kHostText, without_headings(said), text::digest_of_fields({place, said})});
}

void TurnFolder::add_call(const Part& part) {
  const calls::Call call = calls::describe_call(part.tool, part.arguments, directory_,
                                                {part.text, part.is_error, part.exit_code});
  const KnownResult known = look_(part, call);
  FoldedCall folded{part, known.original ? *known.original : part.text, call, directory_,
                    known.is_preserved};
  record.add(entry_of_call(folded));
  const std::string_view appended =
      std::string_view(part.text).substr(text::find_appended_instructions(part.text));
  if (known.stored_as) folded.result = *known.stored_as;
  const bool has_file_text = !call.reads.empty() || !call.changes.empty() || call.searches;
  add_section(text::concat("call ", record.next_call(), ": ", name_call(folded),
                           has_file_text ? " (old text: files may have changed since)" : ""),
              spell_out_call(folded));
  if (appended.empty()) return;
  record.add({Entry::Kind::kReminder, "  Its result ended with:\n" + fenced(appended),
              text::digest(appended)});
}

}  // namespace ctxfold::compaction
