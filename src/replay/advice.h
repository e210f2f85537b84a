// What changes to a user's own setup would have saved, beyond what ctxfold does.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "replay/settings.h"
#include "report/report.h"

namespace ctxfold::replay {

struct SetupChange {
  size_t kind;  // a row of the table in advice.cc
  std::string_view host;
  std::string name;  // of what would go

  auto operator<=>(const SetupChange&) const = default;
};

struct Worth {
  double cost = 0;  // in billionths of a dollar; negative for a loss
  int64_t requests = 0;
  size_t tokens = 0;  // in one request, at most
  bool is_used = false;

  Worth& operator+=(const Worth& more);
};

using SetupChanges = std::map<SetupChange, Worth>;

// Prices the changes on the requests of one conversation, as they go with ctxfold.
class Advisor {
 public:
  Advisor(const Recording& recording, Engine& engine) : recording_(recording), engine_(engine) {}

  // Each turn comes before the request that it answers.
  void follow(size_t turn);
  // `scale` is the model's tokens for each estimated one.
  void price_fixtures(const models::MeteredRequest& request, const models::Prices& prices,
                      double scale);
  // `usage` is what the provider would have reported of the request.
  void price_cache(const models::MeteredRequest& request, const Pricing& pricing,
                   const Usage& usage, int64_t at_ms);
  SetupChanges finish() &&;

 private:
  Worth& worth(size_t kind, const std::string& name = "");

  const Recording& recording_;
  Engine& engine_;
  SetupChanges changes_;
  std::map<size_t, const Turn*> sent_fixtures_;  // the turns with any, while the host sends them
  bool is_working_ = false;                      // the turn calls a tool

  // Of the last request.
  int64_t last_at_ms_ = 0;
  int64_t last_tokens_ = 0;
  bool has_long_cache_ = false;
  Renewals renewals_;  // for the pause after it
  double renewal_cost_ = 0;
};

// The few that would have saved most, if they matter beside `sums`.
std::vector<report::Tip> best_advice(const SetupChanges& changes, const Figures& sums);

}  // namespace ctxfold::replay
