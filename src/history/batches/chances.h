// How often an agent is likely to come back for what a fold would hide.
#pragma once

#include "history/batches/names.h"
#include "history/staleness/liveness.h"
#include "history/transcript.h"

namespace ctxfold::history {

// For one result at the present step, as the chance in each request to come.
class Chances {
 public:
  Chances(const Transcript& transcript, const Liveness& liveness, const Names& names,
          const Result& result);

  struct Passage {
    size_t tokens = 0;
    bool opens_file = false;
    bool declaration_discussed = false;
    bool name_discussed = false;
    bool name_searched = false;
  };
  // That a passage will be edited.
  double of_edit(const Passage& passage) const;
  // That a name will be used again, if it goes out of sight with this result.
  double of_name(const Names::Name& name) const;

 private:
  double name_;
  double edit_;
};

}  // namespace ctxfold::history
