#pragma once

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "engine/arrival/output_folder.h"
#include "engine/store_handle.h"
#include "engine/telemetry/telemetry.h"

namespace ctxfold::engine {

// What all conversations of an engine share.
struct Surroundings {
  const Setup& setup;
  const config::Options& options;
  StoreHandle& store;
  Telemetry& telemetry;
  OutputFolder& folder;
};

}  // namespace ctxfold::engine
