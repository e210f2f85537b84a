// A conversation's parts as ctxlite_dump lists them and ctxlite_compact selects them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "history/transcript.h"

namespace ctxfold::engine {

inline constexpr std::string_view kPartTypes = "text reasoning tool";
inline constexpr std::string_view kPartFlags =
    "dead-reasoning superseded-tool-result large-error oversized-bash-output duplicate-text";

struct SurveyedPart {
  std::string id;
  size_t message = 0;
  std::string_view type;
  size_t tokens = 0;  // as it is sent now
  std::string about;
  std::vector<std::string_view> flags;
  const history::Result* result = nullptr;  // for a tool
};

std::vector<SurveyedPart> survey_parts(const history::Transcript& transcript);

}  // namespace ctxfold::engine
