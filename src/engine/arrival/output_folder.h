#pragma once

#include <string>

#include "calls/call.h"
#include "config/policy.h"
#include "ctxfold/ctxfold.h"
#include "engine/arrival/decision_cache.h"
#include "engine/store_handle.h"
#include "engine/telemetry/telemetry.h"
#include "fold/pipeline.h"

namespace ctxfold::engine {

// Takes one output from policy through protection and the pipeline to the store. Calls may come
// from any thread.
class OutputFolder {
 public:
  OutputFolder(const Setup& setup, const config::Options& options, StoreHandle& store,
               Telemetry& telemetry)
      : setup_(setup), options_(options), store_(store), telemetry_(telemetry) {}

  Folded fold(const ToolOutput& output);
  // For a text that stays in the request, so that its fold is not counted as a saving.
  Folded fold_uncounted(const ToolOutput& output);
  // Whether a result of this call would stay as it is, whatever its size.
  bool protects(const ToolCall& call) const;

 private:
  struct Job;

  std::string_view reason_to_skip(Job& job) const;
  bool is_view(const ToolOutput& output) const;
  fold::Outcome decide(Job& job);
  Folded fold_and_store(Job& job);
  std::string trace(const Job& job, const Folded& folded) const;

  const Setup& setup_;
  const config::Options& options_;
  StoreHandle& store_;
  Telemetry& telemetry_;
  fold::Pipeline pipeline_;
  DecisionCache cache_;
};

}  // namespace ctxfold::engine
