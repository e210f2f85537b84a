#include "calls/shell.h"

#include <algorithm>
#include <optional>

#include "calls/paths.h"
#include "text/strings.h"

namespace ctxfold::calls {
namespace {

constexpr int kDeepestScript = 4;

class Splitter {
 public:
  explicit Splitter(std::string_view line) : rest_(line) {}

  std::vector<SimpleCommand> split() && {
    while (!rest_.empty()) {
      if (text::consume(rest_, "\n")) {
        end_command(false);
        read_here_documents();
      } else if (text::consume(rest_, "\\\n") || text::consume(rest_, "\\\r\n")) {
        continue;
      } else if (text::is_space(rest_[0])) {
        rest_.remove_prefix(1);
      } else if (rest_[0] == '#') {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (!read_redirection() && !read_separator()) {
        current_.words.push_back(read_word());
      }
    }
    end_command(false);
    return std::move(commands_);
  }

 private:
  bool read_separator() {
    if (text::consume(rest_, "||") || text::consume(rest_, "&&") || text::consume(rest_, "$(")) {
      end_command(false);
    } else if (text::consume(rest_, "|&") || text::consume(rest_, "|")) {
      end_command(true);
    } else if (text::contains(";&()`", rest_.substr(0, 1))) {
      rest_.remove_prefix(1);
      end_command(false);
    } else {
      return false;
    }
    return true;
  }

  bool read_redirection() {
    std::string_view after = rest_;
    const bool of_errors = text::consume(after, "2");
    if (!of_errors && !text::consume(after, "1")) text::consume(after, "&");
    const size_t length =
        std::min(after.substr(0, 3).find_first_not_of("<>"), std::min<size_t>(after.size(), 3));
    if (length == 0) return false;
    const std::string_view arrows = after.substr(0, length);
    rest_ = after.substr(length);
    const bool to_descriptor = text::consume(rest_, "&");
    if (arrows == "<<") text::consume(rest_, "-");
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
    std::string target = read_word();
    if (arrows == "<<") {
      delimiters_.emplace_back(commands_.size(), std::move(target));
    } else if (arrows == "<" && !target.empty()) {
      current_.inputs.push_back(std::move(target));
    } else if (arrows[0] == '>' && !to_descriptor && !of_errors && !target.empty() &&
               !text::is_one_of(target, "/dev/stdout /dev/stderr /dev/tty")) {
      current_.outputs.push_back(std::move(target));
    }
    return true;
  }

  std::string read_word() {
    std::string word;
    char quote = 0;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_[0];
      if (quote == 0 && (text::is_space(c) || text::contains(";&|<>()`", rest_.substr(0, 1))))
        break;
      if (c == quote) {
        quote = 0;
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      } else if (c == '\\' && quote != '\'' && rest_.size() > 1 && !text::is_word(rest_[1]) &&
                 rest_[1] != '.') {
        rest_.remove_prefix(1);  // before a letter it is more likely part of a Windows path
        word += rest_[0];
      } else {
        word += c;
      }
    }
    return word;
  }

  void read_here_documents() {
    for (const auto& [command, delimiter] : delimiters_) {
      std::string body;
      while (!rest_.empty()) {
        const std::string_view line = rest_.substr(0, rest_.find('\n'));
        rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
        if (text::trim(line) == delimiter) break;
        text::append(body, line, '\n');
      }
      if (command < commands_.size()) commands_[command].here_document = std::move(body);
    }
    delimiters_.clear();
  }

  void end_command(bool piped) {
    if (current_.words.empty() && current_.inputs.empty() && current_.outputs.empty()) {
      current_.piped = current_.piped || piped;
      return;
    }
    commands_.push_back(std::move(current_));
    current_ = {.piped = piped};
  }

  std::string_view rest_;
  SimpleCommand current_;
  std::vector<SimpleCommand> commands_;
  std::vector<std::pair<size_t, std::string>> delimiters_;
};

std::string program_name(std::string_view word) {
  std::string name = text::lowercase(file_name(word));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  return name;
}

void strip_wrappers(SimpleCommand& command) {
  constexpr std::string_view kWrappers =
      "sudo doas env time timeout nice ionice nohup command exec builtin stdbuf xargs busybox rtk "
      "wsl";
  constexpr std::string_view kKeywords = "{ } ! $ do done then else elif fi if while until";
  std::vector<std::string>& words = command.words;
  auto word = words.begin();
  for (bool wrapped = false; word != words.end(); ++word) {
    const std::string name = program_name(*word);
    const bool is_assignment = text::contains(*word, "=") && text::is_word((*word)[0]);
    const bool is_option = !word->empty() && ((*word)[0] == '-' || text::is_digit((*word)[0]));
    if (text::is_one_of(name, kWrappers) && !is_assignment) {
      wrapped = true;
      command.takes_piped_names = command.takes_piped_names || name == "xargs";
    } else if (wrapped && text::is_one_of(*word, "-u -g -I -s -d -C") && word + 1 != words.end()) {
      ++word;
    } else if (!is_assignment && !text::is_one_of(*word, kKeywords) && !(wrapped && is_option)) {
      *word = name;
      break;
    }
  }
  words.erase(words.begin(), word);
}

// The words from `first` on as a script: one word is a script already, and several are a command.
std::string script_from(const std::vector<std::string>& words, size_t first) {
  return text::contains(words[first], " ") ? words[first]
                                           : quote_command(std::span(words).subspan(first));
}

// The script that a command hands to another shell, or the command that it runs somewhere else.
std::optional<std::string> inner_script(const SimpleCommand& command) {
  const std::vector<std::string>& words = command.words;
  if (words.empty()) return std::nullopt;
  const bool remote = text::is_one_of(words[0], "ssh docker podman kubectl find");
  if (!remote && !is_shell(words[0])) return std::nullopt;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (remote) {
      if (is_shell(word) || text::is_one_of(word, "cat head tail sed nl") ||
          (words[0] == "ssh" && text::contains(word, " ")))
        return script_from(words, i);
    } else if (i + 1 < words.size()) {
      if (text::is_one_of(text::lowercase(word), "-command /c")) return script_from(words, i + 1);
      if (word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'))
        return words[i + 1];
    }
  }
  if (remote || command.here_document.empty()) return std::nullopt;
  return command.here_document;
}

void parse_into(std::string_view line, int depth, std::vector<SimpleCommand>& commands) {
  for (SimpleCommand& command : Splitter(line).split()) {
    strip_wrappers(command);
    if (const auto script = depth < kDeepestScript ? inner_script(command) : std::nullopt) {
      parse_into(*script, depth + 1, commands);
      if (!command.outputs.empty()) commands.push_back({.outputs = std::move(command.outputs)});
    } else if (!command.words.empty() || !command.inputs.empty() || !command.outputs.empty()) {
      commands.push_back(std::move(command));
    }
  }
}

}  // namespace

bool is_shell(std::string_view program) {
  return text::is_one_of(program_name(program), "sh bash zsh dash pwsh powershell cmd");
}

std::string quote_command(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](char c) {
      return text::is_word(c) || text::contains("-./:=,@%+", {&c, 1});
    });
    const std::string_view quote = is_plain ? "" : "'";
    text::append(line, line.empty() ? "" : " ", quote);
    for (const char c : word) line += c == '\'' ? R"('"'"')" : std::string(1, c);
    line += quote;
  }
  return line;
}

std::vector<SimpleCommand> parse_shell(std::string_view line) {
  std::vector<SimpleCommand> commands;
  parse_into(line, 0, commands);
  return commands;
}

}  // namespace ctxfold::calls
