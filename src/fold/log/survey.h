#pragma once

#include <cstddef>

#include "fold/document.h"

namespace ctxfold::fold {

// What a sample of lines says about a text: the first and last ones, and some between.
struct LogSurvey {
  size_t lines = 0;  // that were sampled and are not blank
  size_t machine_made = 0;
  size_t errors = 0;
  size_t verdicts = 0;  // totals and exit statuses
  size_t like_code = 0;
  size_t templates = 0;

  bool machine_made_reaches(size_t percent) const { return 100 * machine_made >= percent * lines; }
};

// The document must have lines.
LogSurvey survey_log(const Document& document);

}  // namespace ctxfold::fold
