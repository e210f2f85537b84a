// A conversation with what the planner knows of each tool result. It only grows.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "calls/call.h"
#include "calls/paths.h"
#include "calls/remarks.h"
#include "ctxfold/conversation.h"
#include "history/listing.h"
#include "models/meter.h"

namespace ctxfold::history {

// Some lines of a result that stand for lines which are visible earlier in the request.
struct Pointer {
  text::LineRange lines;
  size_t target = 0;        // a result's index
  bool to_input = false;    // what that call wrote, and not its output
  size_t target_begin = 0;  // the first line there

  text::LineRange target_lines() const { return {target_begin, target_begin + lines.size()}; }
};

// What is sent for a result.
struct View {
  enum class Kind {
    kOriginal,
    kPointers,
    kFolded,
    kSparse,  // every line is there, but most have lost their number, as they may in the others
  };
  Kind kind = Kind::kOriginal;
  std::string text;
  std::string hash;
  int64_t first_number = 1;  // of the stored original
  std::vector<Pointer> pointers;
  std::vector<text::LineRange> kept;  // a folded result's lines that are left, if that is known
  bool kept_exactly = false;          // those are the host's lines, byte for byte

  // What the store and the figures call the means of saving.
  std::string_view strategy() const {
    return kind == Kind::kPointers ? "pointer" : kind == Kind::kSparse ? "numbers" : "history";
  }
};

struct Change {
  size_t result = 0;
  View view;
  std::string reason;
};

// Why a result no longer says how things are.
enum class Fate { kLive, kStale, kSuperseded, kRerun, kResolved };

struct Result {
  size_t index;
  size_t message;
  size_t position;  // among its message's parts
  size_t step;
  const Part& part;
  calls::Call call;
  Listing listing;
  std::vector<Listing> written;
  std::vector<calls::Remark> remarks;
  std::string arrival_hash;  // set if the host's text is itself a view
  bool exempt = false;       // by the user's policy, or as an instruction
  Fate fate = Fate::kLive;
  bool in_doubt = false;  // the host may yet cut it

  size_t tokens = 0;  // of the host's text
  size_t sent_tokens = 0;
  View view;
  std::vector<bool> hidden;       // by line; empty if none is
  std::set<size_t> pointed_from;  // the results that point at it

  bool arrived_folded() const { return !arrival_hash.empty(); }
  // The hash in the marker of what is sent, if that has one.
  const std::string& hash() const { return view.hash.empty() ? arrival_hash : view.hash; }
  bool failed() const { return part.is_error || part.exit_code.value_or(0) != 0; }
  std::string_view sent() const {
    return view.kind == View::Kind::kOriginal ? part.text : view.text;
  }
  // Whether a pointer may lead to this line.
  bool shows(size_t line) const {
    return !part.cleared && !in_doubt && (hidden.empty() || !hidden[line]);
  }
};

class Transcript {
 public:
  using Exemption = std::function<bool(const Part&, const calls::Call&)>;
  // The hash of one of the engine's own views, or else empty. Text that only looks like one is
  // ordinary text.
  using ViewCheck = std::function<std::string(const Part&)>;

  Transcript(std::string_view directory, Exemption is_exempt, ViewCheck original_behind)
      : directory_(calls::normalise_path(directory, "")),
        is_exempt_(std::move(is_exempt)),
        original_behind_(std::move(original_behind)) {}
  Transcript(const Transcript&) = delete;
  Transcript& operator=(const Transcript&) = delete;

  void append(Message message);
  // Adds a result to the last message, though not to its parts.
  void extend(Part part, size_t position) {
    add_result(late_parts_.emplace_back(std::move(part)), position);
  }
  Result as_next_result(const Part& part, size_t position) const;
  void set_view(size_t result, View view);
  void set_fate(size_t result, Fate fate) { results_[result].fate = fate; }
  void set_position(size_t result, size_t position) { results_[result].position = position; }
  void set_in_doubt(size_t first_result, bool in_doubt);
  std::vector<Message> release_messages(size_t count) &&;

  const std::deque<Message>& messages() const { return messages_; }
  const std::deque<Result>& results() const { return results_; }
  const std::string& directory() const { return directory_; }

  // A digest of all tool calls and results so far; empty before the first.
  const std::string& chain() const { return chain_; }
  // The agent's steps. One that only retrieves belongs to the step after it.
  size_t steps() const { return steps_; }
  // How many steps came after this result's own.
  size_t age(const Result& result) const { return steps_ - std::min(steps_, result.step + 1); }
  // The first result of the agent's last message.
  size_t first_new_result() const { return first_new_result_; }

  // The lengths of the earlier requests that are still a prefix of this one, in ascending order.
  const std::vector<size_t>& request_ends() const { return request_ends_; }
  void restore_request_ends(std::vector<size_t> ends) { request_ends_ = std::move(ends); }

  size_t sent_tokens() const { return sent_tokens_; }
  // The whole request, with the host's own prefix, as far as the provider's counts show it.
  size_t request_tokens() const;
  // What those counts show to stand between the messages, such as reasoning that no host reveals.
  size_t unseen_tokens() const;
  size_t saved_tokens() const { return saved_tokens_; }
  size_t bytes() const { return bytes_; }

  // What a message adds to a request as it is sent now, in tokens and in the provider's blocks.
  struct Weight {
    size_t tokens = 0;
    size_t blocks = 0;
  };
  const Weight& weight(size_t message) const { return weights_[message]; }

 private:
  void learn_prefix(const Usage& usage);
  void add_weight(const Part& part, Weight weight);
  void add_result(const Part& part, size_t position);

  std::string directory_;
  Exemption is_exempt_;
  ViewCheck original_behind_;
  std::deque<Message> messages_;
  std::deque<Part> late_parts_;
  std::vector<Weight> weights_;
  std::deque<Result> results_;
  std::string chain_;
  std::vector<size_t> request_ends_;
  size_t steps_ = 0;
  size_t last_step_ = 0;  // that of the last message
  size_t first_new_result_ = 0;
  size_t sent_tokens_ = 0;
  size_t saved_tokens_ = 0;
  size_t bytes_ = 0;
  int64_t uncounted_tokens_ = models::kAssumedPrefixTokens;
  std::optional<int64_t> prefix_tokens_;  // what was uncounted in the first request
};

// The name of a result's original in the store.
std::string original_hash(const Result& result, int64_t first_number);
bool names_original(std::string_view hash, const Result& result, int64_t first_number);

}  // namespace ctxfold::history
