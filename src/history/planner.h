#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "history/batches/batch.h"
#include "history/repeats/pointers.h"

namespace ctxfold::history {

// The decisions taken for one request.
struct Round {
  std::vector<Change> changes;
  size_t batch_results = 0;  // changed after they had been sent
  size_t batch_tokens = 0;
  size_t rewritten_tokens = 0;
  std::vector<size_t> repeated_reads;  // new results that ask again for what a pointer stood for
  bool passes_light_step = false;      // if one comes next
};

// Decides what to send for each result of one conversation. It reads and writes nothing else.
class Planner {
 public:
  // `settings` must outlive the planner.
  Planner(const Settings& settings, std::string_view directory, Transcript::Exemption is_exempt,
          Transcript::ViewCheck original_behind);

  void append(Message message);
  // For a host that stores results. Its last message may grow, and a message's parts may move.
  void extend(Part result, size_t position);
  void set_position(size_t result, size_t position) { transcript_.set_position(result, position); }
  // Of a `view` that the host holds, only the kind, the text and the hash are known.
  void set_stored_view(size_t result, std::optional<View> view);
  // Applies decisions that were taken earlier. One that does not fit the transcript is ignored.
  void replay(const std::vector<Change>& changes);

  // Lets a result of the coming step count as light, if nothing in it could be shortened.
  bool admit_as_light(const Part& part);
  // Takes and applies the decisions for the next request. With `only_necessary`, these are just the
  // folds that were asked for, the repair of pointers, and what it takes to fit the window.
  Round decide(const NextRequest& given, bool only_necessary);
  // Takes the last round back. A pointer that then dangles gives way to the original, and the
  // result lists those changes.
  Round undo();

  // Does a small part of what later decisions will need. False once there is no more.
  bool work_ahead();

  const Transcript& transcript() const { return transcript_; }
  const Liveness& liveness() const { return liveness_; }
  std::vector<Message> release_messages(size_t count) && {
    return std::move(transcript_).release_messages(count);
  }

 private:
  void set_view(size_t result, View view);
  void apply(Change change);
  void take_back();
  void fold_requested(const NextRequest& request, bool only_chosen);
  void repair_pointers(const NextRequest& request);
  void shorten(const Result& result, const NextRequest& request);
  bool passes_light_step(const NextRequest& request, size_t tokens) const;
  bool follows_light_step(const NextRequest& request, const Costs& costs) const;
  void make_room(const NextRequest& request);
  void cut_until_it_fits(const NextRequest& request);
  Round close_round(const NextRequest& request, const Costs& costs, bool is_new_request);

  const Settings& settings_;
  Transcript transcript_;
  Liveness liveness_;
  Shortener shortener_;
  Weigher weigher_;
  Batcher batcher_;
  bool has_decided_ = false;
  bool batch_is_near_ = false;
  std::optional<std::string> light_call_;  // the one that was last admitted since a decision
  size_t results_counted_ = 0;             // as of the last decision, by this planner or another
  bool expects_batches_ = true;            // as of the last request

  struct Before {
    View view;
    size_t sent_tokens;
    std::string reason;
  };
  std::map<size_t, Before> round_;
  std::set<size_t> unchecked_pointers_;
  std::set<size_t> left_dangling_;  // since what was sent could not change
  std::set<size_t> outlined_;       // folded as far as they can be
  std::set<size_t> dead_;           // waiting to be folded at once
};

}  // namespace ctxfold::history
