#include "install/doctor.h"

#include <array>

#include "cli/command.h"
#include "text/strings.h"

namespace ctxfold::cli {
namespace {

class Doctor final : public Command {
 public:
  void declare(Arguments& arguments) override { arguments.setup(setup_); }

  int run() override {
    constexpr std::array kLabels{"ok    ", "-     ", "warn  ", "FAIL  "};
    constexpr size_t kSubjectWidth = 10;
    int status = 0;
    for (auto [level, subject, words] : install::examine(setup_)) {
      subject.resize(kSubjectWidth, ' ');
      print(text::concat(kLabels.at(static_cast<size_t>(level)), subject, words, '\n'));
      if (level == install::Finding::Level::kFailure) status = 1;
    }
    return status;
  }

 private:
  Setup setup_;
};

const Registration doctor_command("doctor", "Check the engine, configuration, store and hosts",
                                  make<Doctor>);

}  // namespace
}  // namespace ctxfold::cli
