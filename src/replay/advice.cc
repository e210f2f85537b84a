#include "replay/advice.h"

#include <algorithm>
#include <array>
#include <boost/json/serialize.hpp>
#include <cmath>
#include <utility>

#include "text/strings.h"

namespace ctxfold::replay {
namespace {

using hosts::Remedies, report::Tip;

constexpr size_t kMostTips = 5;
constexpr size_t kMostNames = 8;
constexpr int64_t kBillPerSmallestTip = 500;
constexpr int64_t kCent = 10'000'000;
// A shorter stretch of work does not show that something is never needed.
constexpr int64_t kRequestsThatShowNoUse = 50;
constexpr size_t kLargeInstructionTokens = 5000;

struct Wording {
  std::string_view key, change;
  std::string_view Remedies::* setting;
};

// The first four are those of hosts::Fixture.
enum Kind : size_t { kServer, kPlugin, kSkill, kInstructions, kLonger, kShorter, kWarm };
constexpr auto kWordings = std::to_array<Wording>({
    {"unusedServers", "switch off the MCP servers", &Remedies::servers},
    {"unusedPlugins", "switch off the plugins with skills", &Remedies::plugins},
    {"unusedSkills", "switch off the skills", &Remedies::skills},
    {"largeInstructions"},
    {"longerCache", "use the one-hour cache. Your pauses often outlast five minutes.",
     &Remedies::longer_cache},
    {"shorterCache",
     "use the five-minute cache. It is cheaper to write, and you seldom pause for longer.",
     &Remedies::shorter_cache},
    {"warmCache", "keep the cache warm during pauses. The amount is net of the renewals.",
     &Remedies::warm_cache},
});

using Named = std::vector<std::pair<std::string, Worth>>;

bool is_supported(size_t kind, const Worth& worth) {
  if (worth.is_used || worth.cost <= 0) return false;
  if (kind == kInstructions) return worth.tokens >= kLargeInstructionTokens;
  return kind > kInstructions || worth.requests >= kRequestsThatShowNoUse;
}

Tip tip_for(size_t kind, const hosts::Host& host, Named named) {
  std::ranges::sort(named, std::greater(), [](const auto& one) { return one.second.cost; });
  const Wording& wording = kWordings.at(kind);
  if (kind == kInstructions) {
    const auto& [file, worth] = named[0];
    return {wording.key,
            text::concat("Halve ", file, ". It puts about ",
                         report::grouped(static_cast<int64_t>(worth.tokens)),
                         " tokens into each request."),
            "Move what is seldom needed to files that it only names", std::llround(worth.cost / 2)};
  }
  named.resize(std::min(named.size(), kMostNames));
  Tip tip{wording.key, text::concat("In ", host.title, ", ", wording.change),
          std::string(host.remedies.*wording.setting)};
  std::string names;
  boost::json::object hidden;
  for (const auto& [name, worth] : named) {
    tip.cost += std::llround(worth.cost);
    text::append(names, names.empty() ? "" : ", ", name);
    hidden[name] = "user-invocable-only";
  }
  if (kind < kInstructions)
    text::append(tip.change, " that each request described and none used: ", names, '.');
  if (kind == kSkill) tip.setting += serialize(hidden);
  return tip;
}

}  // namespace

Worth& Worth::operator+=(const Worth& more) {
  cost += more.cost;
  requests += more.requests;
  tokens = std::max(tokens, more.tokens);
  is_used = is_used || more.is_used;
  return *this;
}

Worth& Advisor::worth(size_t kind, const std::string& name) {
  return changes_[{kind, recording_.host->name, name}];
}

void Advisor::follow(size_t number) {
  const Turn& turn = recording_.turns[number];
  if (turn.context) {
    std::erase_if(sent_fixtures_, [&](const auto& sent) {
      return std::ranges::count(*turn.context, sent.first) == 0;
    });
  }
  is_working_ = std::ranges::count(turn.message.parts, Part::Type::kTool, &Part::type) > 0;
  if (!turn.fixtures.empty()) sent_fixtures_[number] = &turn;
}

void Advisor::price_fixtures(const models::MeteredRequest& request, const models::Prices& prices,
                             double scale) {
  const models::Charge& charge = request.charge[models::kWith];
  // They stand early in the request, so they are written again only if most of it is.
  const double token_price =
      (2 * charge.cached_tokens > charge.tokens ? prices.read : prices.write) *
      request.dollars_per_million * 1000;
  std::map<Worth*, size_t> sizes;
  for (const auto& [number, turn] : sent_fixtures_) {
    for (const hosts::Fixture& fixture : turn->fixtures)
      sizes[&worth(static_cast<size_t>(fixture.kind), fixture.name)] += fixture.tokens;
  }
  for (const auto& [sums, estimate] : sizes) {
    const double tokens = scale * real(estimate);
    *sums += {tokens * token_price, 1, static_cast<size_t>(tokens)};
  }
}

void Advisor::price_cache(const models::MeteredRequest& request, const Pricing& pricing,
                          const Usage& usage, int64_t at_ms) {
  // The provider's own lifetimes. The usage shows where the host has kept the cache warm.
  const models::Prices& prices = pricing.tariff.prices;
  const int64_t short_life = prices.cache_lifetime.count() - pricing.model.keeps_warm_ms;
  const int64_t long_life = prices.long_lifetime.count() - pricing.model.keeps_warm_ms;
  // The settings are for a cache with two lifetimes, as Claude's.
  if (models::input_tokens(request.reported) == 0 || prices.write <= 1 ||
      long_life != models::Prices().long_lifetime.count())
    return;
  const models::Charge& charge = request.charge[models::kWith];
  if (request.reported.cache_write > 0)
    has_long_cache_ = 2 * request.reported.cache_write_long > request.reported.cache_write;
  const int64_t pause = last_at_ms_ > 0 ? at_ms - last_at_ms_ : 0;
  const int64_t life = has_long_cache_ ? long_life : short_life;
  const double unit = request.dollars_per_million * 1000;
  const auto cost = [&](double write, int64_t cached) {
    return unit * (prices.read * real(cached) + write * real(charge.tokens - cached));
  };
  const double write = has_long_cache_ ? prices.write_long : prices.write;
  const double paid = cost(write, charge.cached_tokens);
  // Had the cache lasted so long. Of a request that ctxfold rewrote, no more could have been read.
  const auto cached_within = [&](int64_t lifetime) {
    const bool lost_to_pause = pause > life && pause <= lifetime && !request.batch;
    return std::max(charge.cached_tokens,
                    lost_to_pause ? std::min(last_tokens_, charge.tokens) : 0);
  };

  const Remedies& remedies = recording_.host->remedies;
  // The lifetime is a setting of the main conversation.
  if (!recording_.is_subagent && has_long_cache_ && !remedies.shorter_cache.empty())
    worth(kShorter).cost +=
        paid - cost(prices.write, pause > short_life ? 0 : charge.cached_tokens);
  if (!recording_.is_subagent && !has_long_cache_ && !remedies.longer_cache.empty())
    worth(kLonger).cost += paid - cost(prices.write_long, cached_within(long_life));
  if (renewals_.times > 0) {
    const int64_t made =
        std::clamp<int64_t>(pause / renewals_.every_ms, 0, static_cast<int64_t>(renewals_.times));
    worth(kWarm).cost += paid - cost(write, cached_within(made * renewals_.every_ms + life)) -
                         real(made) * renewal_cost_;
  }

  if (remedies.warm_minutes > 0) {
    const int64_t every =
        models::renewal_interval_ms({.cache_lifetime = std::chrono::milliseconds(life)});
    renewals_ = {static_cast<size_t>(remedies.warm_minutes * 60'000 / every), every};
  } else if (!remedies.warm_cache.empty()) {
    renewals_ = engine_.plan_renewals(kConversation, pricing.model, usage, is_working_);
  }
  renewal_cost_ = cost(write, charge.tokens);
  last_at_ms_ = at_ms;
  last_tokens_ = charge.tokens;
}

SetupChanges Advisor::finish() && {
  // No host knows which pause is the last, unless it is a subagent's.
  if (!recording_.is_subagent) worth(kWarm).cost -= real(renewals_.times) * renewal_cost_;
  for (const hosts::Fixture& used : recording_.used_fixtures)
    worth(static_cast<size_t>(used.kind), used.name).is_used = true;
  return std::move(changes_);
}

std::vector<Tip> best_advice(const SetupChanges& changes, const Figures& sums) {
  std::map<std::pair<size_t, std::string_view>, Named> groups;
  for (const auto& [change, worth] : changes) {
    if (is_supported(change.kind, worth))
      groups[{change.kind, change.host}].emplace_back(change.name, worth);
  }
  const int64_t bill = sums.cost_with + sums.output_cost;
  std::vector<Tip> tips;
  for (auto& [group, named] : groups) {
    Tip tip = tip_for(group.first, hosts::find_host(group.second), std::move(named));
    tip.share = report::percent(tip.cost, bill);
    if (tip.cost >= std::max(kCent, bill / kBillPerSmallestTip)) tips.push_back(std::move(tip));
  }
  std::ranges::sort(tips, std::greater(), &Tip::cost);
  tips.resize(std::min(tips.size(), kMostTips));
  return tips;
}

}  // namespace ctxfold::replay
