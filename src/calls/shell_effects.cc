#include "calls/call.h"

#include <algorithm>
#include <array>
#include <span>

#include "calls/paths.h"
#include "calls/shell.h"
#include "text/strings.h"

namespace ctxfold::calls {
namespace {

using Words = std::vector<std::string>;

// The arguments that are neither options nor the values of `options_with_values`.
Words operands(const Words& words, std::string_view options_with_values) {
  Words found;
  for (size_t i = 1; i < words.size(); ++i) {
    // PowerShell's options are words, in any case.
    if (text::is_one_of(words[i].size() > 3 ? text::lowercase(words[i]) : words[i],
                        options_with_values)) {
      ++i;
    } else if (!words[i].empty() && words[i][0] != '-') {
      found.push_back(words[i]);
    }
  }
  return found;
}

bool has_option(const Words& words, std::string_view start) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word.starts_with(start); });
}

// Whether `letter` is among short options written together, after none but those in `others`.
bool has_letter(const Words& words, char letter, std::string_view others) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    const size_t at = word.find_first_not_of(others, 1);
    return word.starts_with('-') && at != std::string::npos && word[at] == letter;
  });
}

// Whether a program numbers its lines as `nl` and `cat -n` do by default.
bool pads_numbers(const Words& words) {
  return words[0] == "nl" || (words[0] == "cat" && has_letter(words, 'n', "s"));
}

// The shell, `find` or `xargs` fills in any other path.
bool is_literal(std::string_view path, const Call& call, const SimpleCommand& command) {
  return !command.takes_piped_names &&
         relative_path(path, call.directory).find_first_of("$*?{") == std::string_view::npos;
}

bool edits_in_place(const Words& words) {
  return text::is_one_of(words[0], "sed gsed perl") &&
         (has_letter(words, 'i', "nErsuzpl0") || has_option(words, "--in-place"));
}

// The first operand of sed, awk and perl is a script, unless an option gave one.
Words script_operands(const Words& words) {
  Words files = operands(words, "-e -f -v -F -pe --expression");
  const auto given = [&](std::string_view option) { return has_option(words, option); };
  if (!files.empty() && std::ranges::none_of(std::array{"-e", "-f", "-pe", "--expression"}, given))
    files.erase(files.begin());
  return files;
}

// Engaged for a program that prints files: the ones that it names.
std::optional<Words> printed_files(const Words& words) {
  const std::string& program = words[0];
  if (text::is_one_of(program, "cat less more type tac zcat")) return operands(words, "");
  if (text::is_one_of(program, "bat batcat")) return operands(words, "-r --line-range -l");
  if (text::is_one_of(program, "get-content gc"))
    return operands(words, "-totalcount -head -first -tail -last -encoding -readcount");
  if (text::is_one_of(program, "head tail")) return operands(words, "-n -c");
  if (program == "nl") return operands(words, "-b -w -s -v -n");
  if (text::is_one_of(program, "sed gsed awk")) return script_operands(words);
  if (program != "git") return std::nullopt;
  Words objects = operands(words, "-C -c");
  if (objects.empty() || !text::is_one_of(objects[0], "show cat-file")) return std::nullopt;
  std::erase_if(objects, [](const std::string& object) { return !text::contains(object, ":"); });
  return objects.empty() ? std::nullopt : std::optional(objects);
}

// The number after one of PowerShell's options.
std::optional<size_t> number_after(const Words& words, std::string_view options) {
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    std::string_view value = words[i + 1];
    if (text::is_one_of(text::lowercase(words[i]), options)) return text::consume_number(value);
  }
  return std::nullopt;
}

bool prints_every_line(const Words& words) {
  if (text::is_one_of(words[0], "bat batcat"))
    return !has_option(words, "-r") && !has_option(words, "--line-range");
  return text::is_one_of(words[0], "cat nl less more type get-content gc") &&
         !number_after(words, "-totalcount -head -first -tail -last");
}

// Narrows a read of a whole file to the lines that `head`, `sed -n A,Bp` or -First lets through.
void narrow(FileRead& read, const Words& words) {
  if (prints_every_line(words)) return;
  const bool whole = read.first == 1 && read.last == FileRead::kToEnd;
  const auto let_through = [&](size_t first, size_t last) {
    read.first = first;
    read.last = last;
  };
  read.first = 0;
  if (const auto count = number_after(words, "-totalcount -head -first"); count && whole) {
    const size_t skipped = number_after(words, "-skip").value_or(0);
    let_through(skipped + 1, skipped + *count);
  }
  if (words[0] == "sed" && (!has_letter(words, 'n', "Er") || std::ranges::count(words, "-e") > 1))
    return;
  for (size_t i = 1; whole && i < words.size(); ++i) {
    std::string_view word = words[i];
    if (words[0] == "head" && words[i - 1] != "-c") {
      if (!text::consume(word, "-n") && words[i - 1] != "-n") text::consume(word, "-");
      if (const auto count = text::consume_number(word); count && word.empty())
        let_through(1, *count);
    } else if (const auto first = words[0] == "sed" ? text::consume_number(word) : std::nullopt) {
      const auto last = !text::consume(word, ",")  ? first
                        : text::consume(word, "$") ? FileRead::kToEnd
                                                   : text::consume_number(word);
      if (last && word == "p") let_through(*first, *last);
    }
  }
}

// A command line has one exit status, which is its last program's unless an earlier one complains.
// A host that reports an error with no status has not run the line at all.
bool has_failed(const SimpleCommand& command, bool is_last, const Outcome& outcome) {
  if (!outcome.failed()) return false;
  const bool ran = outcome.exit_code || outcome.text.starts_with("Exit code ") ||
                   text::contains(outcome.text, "exited with code ");
  if (!ran || command.words.empty()) return !ran;
  const std::string complaint = text::concat('\n', command.words[0], ": ");
  return (is_last && command.outputs.empty()) || text::contains(outcome.text, complaint) ||
         outcome.text.starts_with(std::string_view(complaint).substr(1));
}

void add_changes(Call& call, const SimpleCommand& command, std::string_view directory) {
  const auto change = [&](const Words& files, bool whole) {
    for (const std::string& file : files) {
      if (!file.starts_with("/dev/") && !text::is_one_of(text::lowercase(file), "$null nul"))
        call.changes.push_back({normalise_path(file, directory), whole});
    }
  };
  const size_t before = call.changes.size();
  change(command.outputs, false);
  if (command.words.empty()) return;
  const std::string& program = command.words[0];
  if (edits_in_place(command.words)) change(script_operands(command.words), false);
  if (program == "tee") change(operands(command.words, ""), false);
  if (text::is_one_of(program, "set-content add-content out-file")) {
    Words files = operands(command.words, "-value -encoding");
    files.resize(std::min<size_t>(files.size(), 1));
    change(files, false);
  }
  if (text::is_one_of(program, "rm mv del remove-item move-item"))
    change(operands(command.words, ""), true);
  if (program == "cp" && command.words.size() > 2) change({command.words.back()}, true);
  if (program == "apply_patch")
    add_patch_effects(call, command.words.size() > 1 ? command.words[1] : command.here_document,
                      directory);
  if (program == "patch" || (program == "git" && has_option(command.words, "apply")))
    add_patch_effects(call, command.here_document, directory);
  if (call.changes.size() > before && (program == "cat" || program == "tee") &&
      !command.here_document.empty()) {
    call.written.push_back(command.here_document);
  }
}

}  // namespace

void add_shell_effects(Call& call, const Outcome& outcome) {
  constexpr size_t kLongestDirectory = 1024;
  std::string current = call.directory;
  size_t pipeline_reads = 0;  // where the reads of the pipeline being walked begin
  bool pipeline_prints = false;
  const auto end_pipeline = [&] {
    call.prints_more = call.prints_more || (pipeline_prints && pipeline_reads == call.reads.size());
    pipeline_reads = call.reads.size();
    pipeline_prints = false;
  };
  const std::vector<SimpleCommand> commands = parse_shell(call.command);
  for (const SimpleCommand& command : commands) {
    if (!command.piped) end_pipeline();
    const size_t known_changes = call.changes.size();
    add_changes(call, command, current);
    const bool failed = call.changes.size() > known_changes &&
                        has_failed(command, &command == &commands.back(), outcome);
    for (FileChange& change : std::span(call.changes).subspan(known_changes)) {
      change.failed = failed;
      change.is_named = is_literal(change.path, call, command);
    }
    const Words& words = command.words;
    if (words.empty() || edits_in_place(words)) continue;
    call.searches = call.searches ||
                    (!command.piped &&
                     text::is_one_of(words[0], "grep rg find fd ag select-string sls findstr"));
    call.runs_git = call.runs_git || text::is_one_of(words[0], "git gh");
    const bool moves = text::is_one_of(words[0], "cd pushd set-location");
    if (moves && words.size() > 1 && current.size() < kLongestDirectory)
      current = normalise_path(words.back() == "-" ? "$OLDPWD" : words.back(), current);
    if (!command.outputs.empty()) {  // nothing reaches the screen
      call.reads.resize(pipeline_reads);
      pipeline_prints = false;
      continue;
    }
    if (pads_numbers(words)) call.numbers = LineNumbers::kPadded;
    std::optional<Words> files = printed_files(words);
    pipeline_prints =
        pipeline_prints ||
        !(moves || text::is_one_of(words[0], "echo printf pwd wc export set true for"));
    if (files) files->insert(files->end(), command.inputs.begin(), command.inputs.end());
    // `find | xargs cat` names no file, yet prints some.
    if (files && files->empty() && command.takes_piped_names) files->emplace_back("*");
    if (files && !files->empty()) {
      for (const std::string& file : *files) {
        FileRead& read = call.reads.emplace_back(FileRead{normalise_path(file, current)});
        read.is_named = is_literal(read.path, call, command);
        narrow(read, words);
      }
    } else if (command.piped && call.reads.size() == pipeline_reads + 1) {
      narrow(call.reads.back(), words);
    } else if (command.piped) {
      // A filter over several files leaves their ranges unknown.
      for (size_t i = pipeline_reads; i < call.reads.size() && call.reads[i].first != 0; ++i)
        call.reads[i].first = 0;
    }
  }
  end_pipeline();
}

}  // namespace ctxfold::calls
