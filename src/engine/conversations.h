#pragma once

#include "config/options.h"
#include "ctxfold/ctxfold.h"
#include "engine/store_handle.h"
#include "engine/telemetry.h"

namespace ctxfold::engine {

class Conversations {
 public:
  Conversations(const Setup&, const config::Options&, StoreHandle&, Telemetry&) {}
  Plan plan(const History&) { return {}; }
  bool store_again(const std::string&, const std::string&) { return false; }
  void forget(const std::string&) {}
  void flush() {}
};

}  // namespace ctxfold::engine
