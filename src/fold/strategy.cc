#include "fold/strategy.h"

#include <array>

#include "fold/code/code.h"
#include "fold/diff/diff.h"
#include "fold/html/html.h"
#include "fold/json/json.h"
#include "fold/listing/listing.h"
#include "fold/log/log.h"
#include "fold/mixed/mixed.h"
#include "fold/prose/prose.h"
#include "fold/search/search.h"
#include "fold/table/table.h"

namespace ctxfold::fold {

std::span<const Strategy> strategies() {
  static constexpr std::array kStrategies{
      Strategy{"json", recognise_json},
      Strategy{"ndjson", recognise_ndjson},
      Strategy{"html", recognise_html},
      Strategy{"diff", recognise_diff},
      Strategy{"code", recognise_code, false},
      Strategy{"table", recognise_table},
      Strategy{"search", recognise_search},
      Strategy{"mixed", recognise_mixed},
      Strategy{"log", recognise_log},
      Strategy{"text", recognise_prose, false},
      Strategy{"listing", recognise_listing, false},
  };
  return kStrategies;
}

}  // namespace ctxfold::fold
