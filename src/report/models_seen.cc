#include "report/models_seen.h"

#include "text/strings.h"

namespace ctxfold::report {
namespace {

const char* reach_text(SeenModel::Reach reach) {
  switch (reach) {
    case SeenModel::Reach::kHistory:
      return "ctxfold folds results as they arrive, and old ones in batches when that pays.";
    case SeenModel::Reach::kBoundReasoning:
      return "The model binds its reasoning to what was sent, so ctxfold folds results as they "
             "arrive and never changes a sent one.";
    case SeenModel::Reach::kHostKeepsResults:
      return "The host keeps each result as it was first sent, so ctxfold folds results only as "
             "they arrive.";
    case SeenModel::Reach::kBatchesOff:
      return "The options turn batches off, so ctxfold folds results only as they arrive.";
  }
  return "";
}

}  // namespace

std::string what_ctxfold_does(const SeenModel& seen) {
  return text::concat(reach_text(seen.reach),
                      seen.is_priced ? "" : " Its prices are unknown, so no money is counted.");
}

}  // namespace ctxfold::report
