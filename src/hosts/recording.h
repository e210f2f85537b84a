// A recorded conversation, whatever its host, and what the hosts' readers share to build one.
#pragma once

#include <boost/json/parse_options.hpp>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ctxfold/conversation.h"
#include "formats/codecs.h"
#include "hosts/host.h"

namespace ctxfold::hosts {

using formats::arguments_in, formats::count_of, formats::exit_code_after, formats::text_in;
using formats::items_of, formats::Json, formats::member_of, formats::number_of, formats::string_of;

// Of one record, and of the text of one conversation.
inline constexpr size_t kLargestRecording = size_t{512} << 20;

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
  bool is_left_alone_unless_saved = false;  // by the host's adapter
};

// A request that is billed but adds no step, such as for a summary or to keep the cache warm.
struct SideRequest {
  Usage usage;
  std::string model;
  uint64_t identity = 0;
};

// Text that the host puts into every request because of how the user has set it up.
struct Fixture {
  enum class Kind { kServer, kPlugin, kSkill, kInstructions };
  Kind kind = Kind::kServer;
  std::string name;
  size_t tokens = 0;  // by estimate
};

struct Turn {
  Message message;
  bool inherited = false;  // from another conversation, so no request was made for it here
  uint64_t identity = 0;   // of a step's request; the same in a fork that has copied the step
  std::map<size_t, Origin> origins;  // by part
  std::vector<Fixture> fixtures;

  // What the host did to the history just before this turn: it went on with only these turns, after
  // a compaction or a rewind, or it edited results.
  std::optional<std::vector<size_t>> context;
  std::vector<HostEdit> edits;
};

// What a host says that some tokens cost, in dollars.
struct RecordedCost {
  Usage usage;
  double dollars = 0;
};

struct RecordedModel {
  Model model;
  std::vector<RecordedCost> costs;
};

struct Recording {
  std::string format;
  const Host* host = &find_host("");
  std::string id, title, directory;  // each if known
  std::vector<Turn> turns;
  std::vector<SideRequest> side_requests;
  std::map<std::string, RecordedModel, std::less<>> models;  // by id, which may be empty
  std::vector<Fixture> used_fixtures;
  bool is_subagent = false;
  bool ran_with_ctxfold = false;
  bool has_subagents_elsewhere = false;  // their own transcripts are other files
};

inline bool is_billed(const Usage& usage) {
  return usage.input + usage.cache_read + usage.cache_write > 0;
}

class Recorder {
 public:
  // `format` is the name of a host, or of a form that any may write.
  explicit Recorder(const std::string& format) : recording{format, &find_host(format)} {}

  // Both return the number of the turn. Unless the user has `typed` it, it is the host's own note.
  size_t add_user_turn(std::string text, bool typed = true);
  size_t add_step(int64_t started_ms, const Usage& usage = {});
  size_t add_note(std::string text) { return add_user_turn(std::move(text), false); }

  // Text, reasoning and calls that await their results.
  void add_parts(size_t turn, std::vector<Part> parts);
  // Text, reasoning or a call, as several hosts write them. `is_signed`: by what stands beside it.
  void add_block(size_t turn, const Json& block, bool is_signed = false);
  // The latest call with this id.
  std::optional<Place> find_call(std::string_view id) const;
  // `is_error` is the host's flag.
  Part& set_result(Place place, std::string text, bool is_error = false);
  Origin& origin(Place place) { return recording.turns[place.turn].origins[place.part]; }

  // Names the model of the requests that follow. An empty id leaves it as it is.
  Model& use_model(std::string_view provider, std::string_view id);
  void set_usage(size_t step, const Usage& usage);
  void add_side_request(const Usage& usage);
  void add_cost(const Usage& usage, double dollars);

  // All so far was copied from another conversation.
  void mark_inherited();

  // The turns that the host would now send.
  const std::vector<size_t>& context() const { return context_; }
  // These take effect before the next turn.
  void set_context(std::vector<size_t> turns);
  void edit(HostEdit edit);

  Recording recording;
  int64_t now_ms = 0;  // when what is being added had ended, in Unix milliseconds; 0 if unknown

 private:
  size_t add_turn(Message::Role role, int64_t started_ms);
  // Throws an Error once the conversation is too large.
  void count_bytes(size_t bytes);

  std::vector<size_t> context_;
  bool context_changed_ = false;
  std::vector<HostEdit> edits_;
  std::unordered_map<std::string, Place> calls_;
  std::string model_;
  size_t bytes_ = 0;
};

// Hosts record tool output that is not UTF-8.
inline constexpr boost::json::parse_options kLenient{.max_depth = 256, .allow_invalid_utf8 = true};

// Unix milliseconds, from such a number or from "2026-02-09T05:36:50.297Z"; else 0.
int64_t time_of(const Json& object, std::string_view key);
// 0 if there is no such number.
double dollars_of(const Json& object, std::string_view key);
bool has_member(std::span<const Json> values, std::string_view key);
// Whether one of these tool definitions is ctxfold's.
bool offers_own_tools(std::span<const Json> tools);

using NextRecord = std::function<std::optional<Json>()>;  // empty after the last
using TakeRecording = std::function<void(Recording)>;
// It passes over what it does not know, since hosts add kinds of record with most releases.
using ReadLog = void (*)(const NextRecord& next, const TakeRecording& take);

// For a log that holds one conversation.
template <typename Reader>
void read_with(const NextRecord& next, const TakeRecording& take) {
  Reader reader;
  while (const std::optional<Json> record = next()) reader.read(*record);
  take(std::move(reader.recording));
}

// Where a host keeps its conversations, and how to read them.
struct Recordings {
  std::vector<std::filesystem::path> (*places)();  // folders of logs, or databases
  bool (*is_telling)(const Json& record);          // only this host's logs have such a record
  ReadLog read;
  // A glob for the paths of the outputs that it saves, since a recording may name any file.
  std::string_view saved_outputs = "*";
};

}  // namespace ctxfold::hosts
