// Reads just enough of a script's JavaScript to tell which commands it plainly runs.
#include <algorithm>
#include <boost/json/serialize.hpp>
#include <map>

#include "hosts/codex/codex.h"
#include "text/json.h"
#include "text/strings.h"

namespace ctxfold::hosts::codex {
namespace {

struct Token {
  enum class Kind { kName, kString, kSign, kUnknown };
  Kind kind;
  std::string text;  // a string's value

  bool is(std::string_view spelled) const { return kind != Kind::kString && text == spelled; }
};

// A string with a substitution or a rare escape is of unknown value.
Token consume_string(std::string_view& code) {
  constexpr std::string_view kEscapes = "nrt\\'\"`$/";
  constexpr std::string_view kMeanings = "\n\r\t\\'\"`$/";
  const char quote = code[0];
  Token token{Token::Kind::kString};
  size_t at = 1;
  for (; at < code.size() && code[at] != quote; ++at) {
    if (quote == '`' && code.substr(at).starts_with("${")) token.kind = Token::Kind::kUnknown;
    if (code[at] != '\\' || at + 1 == code.size()) {
      token.text += code[at];
    } else if (const size_t escape = kEscapes.find(code[++at]); escape != std::string_view::npos) {
      token.text += kMeanings[escape];
    } else {
      token.kind = Token::Kind::kUnknown;
    }
  }
  code.remove_prefix(std::min(code.size(), at + 1));
  return token;
}

std::vector<Token> tokens_of(std::string_view code) {
  const auto is_in_name = [](char c) { return text::is_word(c) || c == '$'; };
  std::vector<Token> tokens;
  while (!(code = text::trim_left(code)).empty()) {
    if (code.starts_with("//") || code.starts_with("/*")) {
      const std::string_view closing = code[1] == '/' ? "\n" : "*/";
      const size_t end = code.find(closing, 2);
      code.remove_prefix(end == std::string_view::npos ? code.size() : end + closing.size());
    } else if (text::contains("\"'`", code.substr(0, 1))) {
      tokens.push_back(consume_string(code));
    } else {
      const auto name =
          static_cast<size_t>(std::ranges::find_if_not(code, is_in_name) - code.begin());
      tokens.push_back({name > 0 ? Token::Kind::kName : Token::Kind::kSign,
                        std::string(code.substr(0, std::max<size_t>(name, 1)))});
      code.remove_prefix(tokens.back().text.size());
    }
  }
  return tokens;
}

// The members of a flat object, from just after its brace. Only a plain string keeps its value.
std::map<std::string, std::string> members_of(std::span<const Token> rest) {
  std::map<std::string, std::string> members;
  for (size_t at = 0; at + 3 < rest.size() && !rest[at].is("}") && !rest[at].is("{"); ++at) {
    if (!rest[at + 1].is(":")) continue;
    const bool is_plain =
        rest[at + 2].kind == Token::Kind::kString && (rest[at + 3].is(",") || rest[at + 3].is("}"));
    members[rest[at].text] = is_plain ? rest[at + 2].text : "";
  }
  return members;
}

// What a script does, if all its calls are of one tool.
struct Script {
  std::string tool;
  std::string commands, directory, patch;

  // False if it cannot be told. `rest` follows the word `tools`.
  bool add_call(std::span<const Token> rest) {
    if (rest.size() < 4 || !rest[0].is(".") || !rest[2].is("(")) return false;
    const std::string name = rest[1].is("shell_command") ? "exec_command" : rest[1].text;
    if (!tool.empty() && name != tool) return false;
    tool = name;
    if (name != "exec_command") return name == "write_stdin" || name == "apply_patch";
    if (!rest[3].is("{")) return false;
    std::map<std::string, std::string> members = members_of(rest.subspan(4));
    const std::string& command = members[members.contains("cmd") ? "cmd" : "command"];
    if (command.empty() || (!commands.empty() && members["workdir"] != directory)) return false;
    directory = members["workdir"];
    text::append(commands, commands.empty() ? "" : "\n", command);
    return true;
  }
};

}  // namespace

void unwrap_script(Part& call) {
  if (call.tool != "exec") return;
  const std::vector<Token> tokens =
      tokens_of(string_of(text::parse_or_null(call.arguments), "input"));
  Script script;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    // `load` gives what an earlier script stored, and a substitution may hide a call.
    if (token.is("load") ||
        (token.is("tools") && !script.add_call(std::span(tokens).subspan(at + 1))) ||
        (token.kind == Token::Kind::kUnknown && text::contains(token.text, "tools.")))
      return;
    if (token.kind == Token::Kind::kString && token.text.starts_with("*** Begin Patch"))
      script.patch += token.text;
  }
  if (script.tool.empty() || (script.tool == "apply_patch" && script.patch.empty())) return;
  call.tool = script.tool;
  if (script.tool == "write_stdin") return;
  boost::json::object arguments;
  if (script.tool == "apply_patch") arguments["input"] = script.patch;
  if (!script.commands.empty()) arguments["cmd"] = script.commands;
  if (!script.directory.empty()) arguments["workdir"] = script.directory;
  call.arguments = serialize(arguments);
}

}  // namespace ctxfold::hosts::codex
