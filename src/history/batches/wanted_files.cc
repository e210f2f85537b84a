#include "history/batches/wanted_files.h"

#include <algorithm>
#include <ranges>

#include "calls/paths.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

constexpr size_t kLongestPath = 300;
constexpr size_t kMostMentionsOfAName = 16;

bool is_path_character(char c) {
  return text::is_word(c) || !text::is_ascii(c) || text::contains("./\\-+", {&c, 1});
}

}  // namespace

void WantedFiles::add(Mentions& mentions, std::string_view text, size_t step) {
  while (!text.empty()) {
    std::string_view word(text.begin(), std::ranges::find_if_not(text, is_path_character));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    while (word.ends_with('.')) word.remove_suffix(1);
    const bool may_be_file =
        word.find_first_of("./\\") != std::string_view::npos || word.ends_with("file");
    if (!may_be_file || word.size() > kLongestPath) continue;
    std::string path = text::lowercase(calls::normalise_path(word, ""));
    std::vector<Mention>& known = mentions[std::string(calls::file_name(path))];
    std::erase_if(known, [&](const Mention& old) { return old.path == path; });
    if (known.size() == kMostMentionsOfAName) known.erase(known.begin());
    known.push_back({std::move(path), step});
  }
}

void WantedFiles::read_message(const Transcript& transcript) {
  const Message& message = transcript.messages().back();
  for (const Part& part : message.parts) {
    if (message.role == Message::Role::kUser && part.type == Part::Type::kText)
      add(until_edited_, part.text, transcript.steps());
  }
  const auto& results = transcript.results();
  size_t first = results.size();
  while (first > 0 && results[first - 1].message + 1 == transcript.messages().size()) --first;
  for (const Result& result : results | std::views::drop(first)) {
    if (result.call.open_items) {
      to_do_.clear();
      add(to_do_, result.call.open_work, result.step);
    } else if (result.call.action != calls::Action::kReport) {
      add(until_edited_, result.call.plans, result.step);
    }
  }
}

bool WantedFiles::wants(const Result& result, const Liveness& liveness) const {
  const Liveness::Activity activity = liveness.activity_of(result);
  return std::ranges::any_of(result.call.reads, [&](const calls::FileRead& read) {
    const std::string path = text::lowercase(read.path);
    const auto named_in = [&](const Mentions& mentions, bool until_edited) {
      const auto known = mentions.find(std::string(calls::file_name(path)));
      return known != mentions.end() &&
             std::ranges::any_of(known->second, [&](const Mention& mention) {
               const bool is_done =
                   until_edited && activity.edited && activity.last_edit >= mention.step;
               return !is_done &&
                      (calls::has_tail(path, mention.path) || calls::has_tail(mention.path, path));
             });
    };
    return named_in(until_edited_, true) || named_in(to_do_, false);
  });
}

}  // namespace ctxfold::history
