#pragma once

#include <mutex>

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "engine/arrival/output_folder.h"
#include "engine/conversations/conversations.h"
#include "engine/store_handle.h"
#include "engine/telemetry/telemetry.h"

namespace ctxfold {

struct Engine::State {
  explicit State(const Setup& setup);

  Retrieved retrieve(const Retrieval& retrieval);

  const Setup setup;
  const config::Options options;
  engine::StoreHandle store;
  engine::Telemetry telemetry;
  engine::OutputFolder folder;
  engine::Conversations conversations;
  std::mutex mutex;
};

}  // namespace ctxfold
