// A request's list of messages in any wire format, read as the engine's conversation.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/value.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold::formats {

struct Chat {
  // A tool result that has text, and where it stands on each side.
  struct Result {
    size_t message = 0;  // in `messages`
    size_t part = 0;
    size_t source = 0;            // in the list that was read
    std::optional<size_t> block;  // in that message's content, for Anthropic's tool_result
    std::string_view key;         // of its text, in that block or else in the message
    size_t request = 0;           // in `requests`
  };

  // Results join the assistant's step before them, in the order of the list, so a longer list only
  // adds to the end. A call without a result is left out. System text reads as a user's turn.
  std::vector<Message> messages;
  std::vector<Result> results;
  // What the user said in each turn. The first is empty, for results that come before any.
  std::vector<std::string> requests{""};

  Part& part(const Result& result) { return messages[result.message].parts[result.part]; }
  const Part& part(const Result& result) const {
    return messages[result.message].parts[result.part];
  }
};

// Anthropic's messages, OpenAI's, a mix of the two, or items of the Responses API. Throws Error for
// a message that is not an object with a role.
Chat read_chat(const boost::json::array& list);

// The content of a result in `list`, with `text` as its only text. Images and the like stay.
boost::json::value content_with_text(const boost::json::array& list, const Chat::Result& result,
                                     std::string_view text);

}  // namespace ctxfold::formats
