// Every number that steers the planner's bets. docs/history.md says where they come from, and
// tuning_test.cc fails when a change to them moves the saving or the risk.
#pragma once

#include <cstddef>

namespace ctxfold::history {

// Sizes are in tokens, costs in uncached input tokens, and ages in the agent's steps.
struct Tuning {
  // What a batch leaves alone.
  size_t working_steps = 3;
  size_t steps_of_attention = 4;  // for the file that was edited last
  size_t recent_edit_steps = 12;  // the lines around an edit stay this long
  size_t lines_around_edit = 6;
  size_t smallest_fold = 130;
  size_t smallest_refold = 300;  // of what an earlier batch left
  double least_saving_of_fold = 50;
  double smallest_batch = 1000;
  // In a shorter history, one retrieval would cost more than any batch saves.
  size_t short_conversation = 10'000;

  // Following a pointer takes the model some effort, so it has to save more than its own length.
  size_t least_saving_of_pointer = 25;
  size_t least_saving_of_view = 40;

  // The requests to come. An agent that is reading and editing has far to go.
  double requests_at_least = 12;
  double requests_per_busy_step = 5;  // among the last five
  double requests_per_step_so_far = 0.1;
  double most_steps_counted = 400;
  double requests_before_first_edit = 1.3;  // a factor

  // Hosts summarise a conversation that nears its window, which costs a request and loses detail.
  double filling_share = 0.7;
  double value_of_room = 3;

  // A retrieval also costs the user a wait and the agent its thread, so it counts as more than its
  // price. Without a cache nothing else holds a fold back, and it counts as more still.
  double retrieved_tokens = 3000;
  double caution = 3;
  double caution_with_prefix_cache = 4;
  double caution_without_cache = 14;
  double caution_of_batch = 2;

  // Waiting gathers a larger batch for the same rewrite, so a batch must gain this share of the
  // rewrite on top of paying for it, and this much besides.
  double margin_of_rewrite = 0.9;
  double margin = 1500;
  // A request may put this share of the bill so far at stake, and this share of the expected
  // retrievals counts as spent at once.
  double share_at_stake = 0.1;
  double risk_at_stake = 0.4;
  // The most that folding a result, or folding it again, is likely to save of it.
  double best_share = 0.9;
  double best_share_of_refold = 0.4;

  // The chance that the agent comes back for a name seen once, or to edit a usual region, in a
  // usual result that is 7 steps old at step 20.
  double chance_of_name = 0.001;
  double chance_of_edit = 0.006;
  double usual_region = 250;
  double usual_result = 2000;
  // An agent uses only so many names a step. Past this many, each is less likely to be among them.
  double usual_names = 2500;
  // Exponents. Chances fall with age and as the conversation goes on, and rise with repetition.
  double decay = 0.7;
  double slow_decay = 0.4;
  // Factors. Work on a file that has been edited is more often over than still to come, and agents
  // go on to edit what they have talked about or searched for.
  double before_first_edit = 1.5;
  double file_already_edited = 0.28;
  double name_in_unedited_file = 2;
  double telling_name = 2;  // of a declaration or a file; a member or constant has the inverse
  double declaration_discussed = 3;
  double name_discussed = 2.7;
  double name_searched = 1.7;
  // What an agent has picked out matters more, line for line, than what it has taken in whole: a
  // short result, a search's matches, a read from the middle of a file.
  double brevity_of_name = 0.3;  // an exponent, as is the next
  double brevity_of_edit = 0.5;
  double name_in_matches = 2.5;
  double edit_in_excerpt = 1.4;

  // The size of the outline that a folded result keeps.
  size_t fewest_outline_tokens = 50;
  double outline_share = 0.02;
};

inline constexpr Tuning kTuning;

}  // namespace ctxfold::history
