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
  size_t smallest_fold = 60;
  size_t smallest_refold = 300;  // of what an earlier batch left
  double least_saving_of_fold = 15;
  double smallest_batch = 1000;
  // In a shorter history, one retrieval would cost more than any batch saves.
  size_t short_conversation = 10'000;

  // A pointer that makes the agent read again costs a request, so a result gets a few long ones or
  // none. A short range is read in order to check it, and gets none.
  size_t least_saving_of_pointer = 100;
  size_t most_pointers = 8;
  size_t lines_read_to_check = 30;
  size_t lines_read_after_edit = 40;
  size_t least_saving_of_view = 15;
  size_t steps_of_reaction = 2;  // in which a read may answer an edit or a pointer

  // The requests to come. An agent that is reading and editing has far to go.
  double requests_at_least = 12;
  double requests_per_busy_step = 5;  // among the last five
  double requests_per_step_so_far = 0.1;
  double most_steps_counted = 400;
  double requests_before_first_edit = 1.3;  // a factor

  // Hosts summarise a conversation that nears its window, which costs a request and loses detail.
  double filling_share = 0.7;
  double value_of_room = 3;
  // Tokens are only estimated, so a request counts as too large a little early.
  double overflowing_share = 0.9;

  // A retrieval also costs the user a wait and the agent its thread, so it counts as more than its
  // price. With nothing cached, no rewrite holds a fold back, and it counts as more still.
  double retrieved_tokens = 3000;
  double caution = 0.8;
  double caution_while_cold = 3;
  double caution_without_cache = 10;
  double caution_of_batch = 1.4;

  // Waiting gathers a larger batch for the same rewrite, so a batch must gain this share of the
  // rewrite on top of paying for it, and this much besides.
  double margin_of_rewrite = 0.8;
  double margin = 800;
  // It waits for the results of the working set if that gains more. About this share of those would
  // go, and this many requests pass before the next batch.
  double usual_share = 0.6;
  double requests_between_batches = 10;
  // A request may put this share of the bill so far at stake. This many retrievals count as spent
  // at once for a batch whose risk equals its gain, and fewer for a safer one.
  double share_at_stake = 0.045;
  double retrievals_at_stake = 2.3;
  // The most that folding a result, or folding it again, is likely to save of it.
  double best_share = 1;
  double best_share_of_refold = 0.4;

  // A compaction drops the agent's reasoning, so it has to take out a great deal, and pay for
  // itself within a few requests.
  double smallest_compaction = 30'000;
  double requests_after_compaction = 25;
  double share_at_compaction = 0.12;  // of the bill so far, that the first one may put at stake

  // The chance, in each request, that the agent comes back for a name seen once, or to edit a usual
  // passage, in a result that is 7 steps old at step 20.
  double chance_of_name = 0.00002;
  double chance_of_edit = 0.00025;
  double usual_passage = 250;
  double usual_names = 2500;  // an agent uses only so many a step, however many it has seen
  // Exponents. Chances fall as the conversation goes on, as a result ages, and in a lull of edits.
  double decay_with_steps = 0.7;
  double decay_of_name = 0.25;
  double decay_of_edit = 0.5;
  // Factors for a name: in a match or a file not yet edited, in a test, and by its kind.
  double name_still_to_use = 1.6;
  double name_in_test = 2.2;
  double declared_name = 1.4;
  double constant_name = 0.45;
  // Factors for an edit. Agents go on to edit what they have talked about or searched for.
  double declaration_discussed = 5;
  double name_discussed = 2.7;  // the other names of such a passage count this much more too
  double name_searched = 1.6;
  double file_already_edited = 0.6;
  double edit_of_imports = 1.6;
  double edit_from_matches = 0.4;
  double edit_from_other_output = 0.1;
  // For an agent that always reads a file just before it edits it, against one that never does.
  double reads_before_editing = 0.3;

  // In lines: a function that is divided at its blank ones, and the limit for any passage.
  size_t long_function = 10;
  size_t longest_passage = 40;

  // The size of the outline that a folded result keeps.
  size_t fewest_outline_tokens = 50;
  double outline_share = 0.02;
};

inline constexpr Tuning kTuning;

}  // namespace ctxfold::history
