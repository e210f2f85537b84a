// How likely an agent is to come back for what a fold would hide.
#pragma once

#include <span>

#include "history/batches/names.h"
#include "history/staleness/liveness.h"
#include "history/transcript.h"

namespace ctxfold::history {

// For one result, at the present step.
class Chances {
 public:
  Chances(const Transcript& transcript, const Liveness& liveness, const Names& names,
          const Result& result);

  // That a name will be used again, if it goes out of sight with this result.
  double of_name(const Names::Name& name) const;
  // That a region of a file, which declares and holds these names, will be edited.
  double of_edit(const Names& names, size_t tokens, std::span<const Names::Id> declared,
                 std::span<const Names::Id> held) const;

 private:
  double name_;
  double edit_;
};

}  // namespace ctxfold::history
