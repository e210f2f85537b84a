// What an agent's next step shows that it had to see: the lines that it edits, and the identifiers
// and file names that it uses. This is a lower bound: a model also learns from what it never says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ctxfold/conversation.h"
#include "hosts/recording.h"

namespace ctxfold::replay {

// A line or a name, as a hash.
using Need = uint64_t;
std::vector<Need> needs_of(const Message& step);

// The strings in a call's arguments, each on lines of its own.
std::string text_of_arguments(std::string_view json);

// Tracks which needs a request would meet.
class Hindsight {
 public:
  struct Hiding {
    hosts::Place result;
    size_t offset = 0;
    bool is_input = false;  // the call's, not its result
  };

  // Text that the model sees, and text that it no longer does.
  void show(std::string_view text) { count(text, 1); }
  void withdraw(std::string_view text) { count(text, -1); }

  // A result or a call's input as the host alone would show it, for one that ctxfold changes.
  void hide(hosts::Place call, std::string_view original, bool is_input = false);

  // Where the need is to be had, if the host alone would meet it and this request does not.
  std::optional<Hiding> find_hidden(Need need) const;

 private:
  void count(std::string_view text, int change);

  std::unordered_map<Need, int> shown_;
  std::unordered_map<Need, Hiding> hidden_;
};

}  // namespace ctxfold::replay
