#pragma once

#include <cstdlib>

#include "testing/samples.h"
#include "testing/scratch.h"

namespace ctxfold::fuzz {

// The only folder that an engine gets to know, in an environment that names nothing else.
class Home : public testing::Scratch {
 public:
  Home() {
    clearenv();
    setenv("HOME", path().c_str(), 1);
    write("saved.log", testing::sample_log(6'000, 1));
  }

  std::string saved_file() const { return path() / "saved.log"; }
};

}  // namespace ctxfold::fuzz
