// Tells from the records of a file which host wrote it.
#pragma once

#include "ctxfold/ctxfold.h"
#include "replay/settings.h"

namespace ctxfold::replay {

// The records are of no known format, or no model answers in them.
class NoConversation : public Error {
 public:
  using Error::Error;
};

// Gives each conversation to `take` as soon as it is whole.
// An Error's message goes on from the file's name: "it is not…".
void read_recordings(const hosts::NextRecord& next, const hosts::TakeRecording& take);

// Fills in what follows from the turns. False if no model answered in them.
bool complete(Recording& recording);

}  // namespace ctxfold::replay
