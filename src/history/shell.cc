#include "history/shell.h"

#include <algorithm>

#include "text/strings.h"

namespace ctxfold::history {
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
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    std::string target = read_word();
    if (arrows == "<<") {
      delimiters_.emplace_back(commands_.size(), std::move(target));
    } else if (arrows == "<" && !target.empty()) {
      current_.inputs.push_back(std::move(target));
    } else if (arrows[0] == '>' && !to_descriptor && !of_errors && !target.empty()) {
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

void strip_wrappers(std::vector<std::string>& words) {
  auto word = words.begin();
  for (bool wrapped = false; word != words.end(); ++word) {
    const std::string name = text::lowercase(word->substr(word->rfind('/') + 1));
    const bool is_assignment = text::contains(*word, "=") && text::is_word((*word)[0]);
    if (text::is_one_of(name,
                        "sudo doas env time timeout nice nohup command exec builtin stdbuf xargs "
                        "busybox rtk")) {
      wrapped = true;
    } else if (wrapped && (*word == "-u" || *word == "-I") && word + 1 != words.end()) {
      ++word;
    } else if (!is_assignment && !text::is_one_of(*word, "{ } ! $ do done then else fi if while") &&
               !(wrapped && !word->empty() && ((*word)[0] == '-' || text::is_digit((*word)[0])))) {
      *word = name;
      break;
    }
  }
  words.erase(words.begin(), word);
}

// The script that a command hands to another shell, or the command that it runs somewhere else.
std::optional<std::string> inner_script(const std::vector<std::string>& words) {
  if (words.empty()) return std::nullopt;
  const auto is_shell = [](std::string_view word) {
    return text::is_one_of(word.substr(word.rfind('/') + 1), "sh bash zsh dash pwsh powershell");
  };
  const bool remote = text::is_one_of(words[0], "ssh docker podman kubectl find");
  if (!remote && !is_shell(words[0])) return std::nullopt;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool takes_script =
        word == "-Command" ||
        (word.starts_with('-') && !word.starts_with("--") && word.ends_with('c'));
    if (!remote && takes_script && i + 1 < words.size()) return words[i + 1];
    if (remote && (is_shell(word) || text::is_one_of(word, "cat head tail sed nl") ||
                   (words[0] == "ssh" && text::contains(word, " ")))) {
      if (text::contains(word, " ")) return word;
      std::string script;
      for (; i < words.size(); ++i) text::append(script, '\'', words[i], "' ");
      return script;
    }
  }
  return std::nullopt;
}

void parse_into(std::string_view line, int depth, std::vector<SimpleCommand>& commands) {
  for (SimpleCommand& command : Splitter(line).split()) {
    strip_wrappers(command.words);
    if (const auto script = depth < kDeepestScript ? inner_script(command.words) : std::nullopt) {
      parse_into(*script, depth + 1, commands);
    } else if (!command.words.empty() || !command.inputs.empty() || !command.outputs.empty()) {
      commands.push_back(std::move(command));
    }
  }
}

}  // namespace

std::vector<SimpleCommand> parse_shell(std::string_view line) {
  std::vector<SimpleCommand> commands;
  parse_into(line, 0, commands);
  return commands;
}

}  // namespace ctxfold::history
