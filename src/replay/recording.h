// A recorded conversation, whatever its host, and the means to build one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ctxfold/conversation.h"

namespace ctxfold::replay {

struct Place {
  size_t turn = 0;
  size_t part = 0;
};

// The host shortened an old result.
struct HostEdit {
  Place place;
  std::optional<std::string> text;  // empty: it sends a placeholder
};

// What a recording knows of a result beyond its text.
struct Origin {
  bool cut = false;        // the host kept only a part
  std::string saved_file;  // and saved the whole here
  // ctxfold folded it at the time, and the host alone would have sent this many tokens.
  std::optional<size_t> tokens_unfolded;
};

struct Turn {
  Message message;
  bool inherited = false;  // from another conversation, so no request was made for it here
  std::map<size_t, Origin> origins;  // by part

  // What the host did to the history just before this turn: it went on with only these turns, after
  // a compaction or a rewind, or it edited results.
  std::optional<std::vector<size_t>> context;
  std::vector<HostEdit> edits;
};

struct Recording {
  std::string format;
  std::string directory;       // the agent's, if known
  bool fixed_history = false;  // its host lets no plugin rewrite old results
  std::vector<Turn> turns;
};

class Recorder {
 public:
  explicit Recorder(std::string format) : recording{.format = std::move(format)} {}

  // Each returns the number of its turn. Times are Unix milliseconds, or 0.
  size_t add_user_turn(std::string text, int64_t at_ms);
  size_t add_step(int64_t at_ms);

  void add_text(size_t turn, Part::Type type, std::string_view text);
  // Text, reasoning and calls that await their results.
  void add_parts(size_t turn, std::vector<Part> parts);
  Place add_call(size_t turn, std::string_view id, std::string_view tool, std::string arguments);
  // The latest call with this id.
  std::optional<Place> find_call(std::string_view id) const;
  Part& set_result(Place place, std::string text, int64_t at_ms);
  Origin& origin(Place place) { return recording.turns[place.turn].origins[place.part]; }

  // The turns that the host would now send.
  const std::vector<size_t>& context() const { return context_; }
  // These take effect before the next turn.
  void set_context(std::vector<size_t> turns);
  void edit(HostEdit edit) { edits_.push_back(std::move(edit)); }

  Recording recording;

 private:
  size_t add_turn(Message::Role role, int64_t at_ms);

  std::vector<size_t> context_;
  bool context_changed_ = false;
  std::vector<HostEdit> edits_;
  std::unordered_map<std::string, Place> calls_;
};

}  // namespace ctxfold::replay
