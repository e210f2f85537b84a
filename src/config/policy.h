// Which of the user's rules governs a tool call or a model.
#pragma once

#include <string_view>
#include <vector>

#include "calls/call.h"
#include "config/options.h"

namespace ctxfold::config {

struct Policy {
  const Rule* rule;  // lives as long as the options
  // The user chose this rule. Theirs hold for good; a built-in one only as the output arrives.
  bool chosen = false;
  fold::Strength strength = fold::Strength::kBalanced;
  // An output is considered once it reaches either.
  size_t minimum_tokens = 0;
  size_t minimum_chars = 0;
  size_t floor_chars = 0;  // and this in any case
  // The user set a minimum, which then replaces the gate's own.
  bool any_saving = false;
};

Policy policy_for(const Options& options, std::string_view tool, const calls::Call& call);

// Gives an entry what its call, and the rule for that, say of it.
void apply_rule(const Rule& rule, const calls::Call& call, store::Entry& entry);

// No rule would fold an output of fewer bytes, so an adapter need not ask.
size_t fewest_foldable_bytes(const Options& options);

// Whether every output of this tool arrives unchanged, whatever its arguments.
bool always_preserved(const Options& options, std::string_view tool);

// Applies the first entry that matches.
Model with_overrides(Model model, const std::vector<ModelOverride>& overrides);

}  // namespace ctxfold::config
