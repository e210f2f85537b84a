// Turns messages into a record, and into the text that holds all that the record leaves out.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calls/call.h"
#include "compaction/record.h"
#include "ctxfold/archive.h"
#include "ctxfold/conversation.h"

namespace ctxfold::compaction {

// A text that the record names by a hash, and what is kept beside it.
struct Original {
  OriginalInfo entry;
  std::string text;
};

// What the engine knows of a result.
struct KnownResult {
  std::optional<std::string> original;  // if the part holds a view of it
  bool is_preserved = false;
  std::optional<std::string> stored_as;  // a line to store in place of the result
};

// Few people type this many bytes.
inline constexpr size_t kLongPaste = 12'000;

bool is_call(const Part& part);
bool holds_record(const Part& part);
// Whether the message has words of the user's own.
bool starts_turn(const Message& message);

struct FoldedCall {
  const Part& part;
  std::string_view result;  // the original, where the part holds a view of it
  const calls::Call& call;
  std::string_view directory;
  bool is_preserved = false;  // by the user's rules
};

// The tool and what it was used on, in one line.
std::string name_call(const FoldedCall& folded);

// Every argument with its exact value, and the result.
std::string spell_out_call(const FoldedCall& folded);

// The call's line in the record, with its true outcome and any text that has to stay.
Entry entry_of_call(const FoldedCall& folded);

class TurnFolder {
 public:
  using Look = std::function<KnownResult(const Part&, const calls::Call&)>;

  // Goes on from an earlier record, whose text is skipped where a message holds it.
  TurnFolder(Record earlier, std::string_view earlier_text, std::string_view directory, Look look);

  void add(const Message& message);

  Record record;
  std::string sections;  // as text::append_section() writes them
  std::vector<Original> attachments;

 private:
  void add_prompt(std::string_view words);
  void add_host_text(std::string_view said);
  void add_call(const Part& part);
  std::string attach(const char* kind, std::string_view content);
  void add_section(std::string_view title, std::string_view body);

  std::string_view earlier_text_;
  std::string directory_;
  Look look_;
};

}  // namespace ctxfold::compaction
