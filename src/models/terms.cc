#include "models/terms.h"

#include <algorithm>
#include "hosts/host.h"
#include "text/strings.h"

namespace ctxfold::models {
namespace {

// For a model that is in no family. Its provider's usage is a better guide than a price list.
void guess_cache_rules(Prices& prices, const Observed& observed) {
  if (observed.cache.is_automatic()) prices.write = 1;
  if (prices.write > 1) return;
  // Automatic caches promise some minutes, and often last up to an hour.
  prices.lookback_blocks = SIZE_MAX;
  prices.cache_lifetime = prices.long_lifetime;
  prices.write_long = 1;
}

// A subscription route lists every price as zero, which says nothing.
void apply_host_prices(Prices& prices, const Model& model, bool has_family,
                       const Observed& observed) {
  if (model.input_price <= 0) return;
  if (model.output_price > 0) prices.output = model.output_price / model.input_price;
  if (has_family && model.cache_read_price <= 0) return;
  if (model.cache_read_price > 0) {
    prices.read = model.cache_read_price / model.input_price;
  } else if (!observed.cache.has_reads()) {
    prices.read = 1;
  }
  prices.write = std::max(1.0, model.cache_write_price / model.input_price);
}

void apply_lifetime(Prices& prices, const Model& model) {
  const std::chrono::milliseconds stated(model.cache_lifetime_ms);
  // Usage that does not split its writes by lifetime proves nothing against the host's word.
  if (stated >= prices.long_lifetime && prices.write > 1) prices.write = prices.write_long;
  if (stated.count() > 0) prices.cache_lifetime = stated;
  prices.cache_lifetime += std::chrono::milliseconds(model.keeps_warm_ms);
  prices.long_lifetime += std::chrono::milliseconds(model.keeps_warm_ms);
}

// Copilot is left out, since it is not known to pass the host's request on.
OnEdit on_route(OnEdit usual, const Model& model, std::string_view host) {
  const auto fits = [&](const hosts::ForgivingRoute& row) {
    // As in the `models` option, a pattern may name the provider's model too.
    return (text::glob_matches(row.provider, model.provider) ||
            text::glob_matches(row.provider, model.provider + '/' + model.id)) &&
           text::glob_matches(row.route, model.route) &&
           !text::glob_matches(row.except_model, model.id);
  };
  const bool drops = usual == OnEdit::kRefused && !text::contains(model.provider, "copilot") &&
                     std::ranges::any_of(hosts::find_host(host).forgiving_routes, fits);
  return drops ? OnEdit::kDropped : usual;
}

OnEdit rule_for_edits(const Model& model, const ModelName& name, const Family* family,
                      const Observed& observed, std::string_view host) {
  if (model.binds_reasoning == false) return OnEdit::kKept;
  if (family != nullptr && family->on_edit != OnEdit::kKept)
    return on_route(family->on_edit, model, host);
  const bool may_be_any = name.is_alias && name.brand.empty();
  const bool suspect = family == nullptr && (may_be_any || observed.signed_reasoning);
  // The user may go back to the model that wrote the bound reasoning, by a route that is unknown.
  return model.binds_reasoning || suspect || !observed.bound_writer.empty() ? OnEdit::kRefused
                                                                            : OnEdit::kKept;
}

}  // namespace

void Observed::add(const Message& message) {
  if (message.role == Message::Role::kAssistant)
    cache.observe(message.model, message.usage, message.started_ms);
  if (!message.model.empty()) last_writer = message.model;
  if (!std::ranges::any_of(message.parts, &Part::is_signed)) return;
  signed_reasoning = true;
  if (message.model.empty() || message.model == bound_writer) return;
  if (terms_of({.id = message.model}, {.signed_reasoning = true}).binds_reasoning())
    bound_writer = message.model;
}

Terms terms_of(const Model& model, const Observed& observed, std::string_view host) {
  ModelName name = parse_model_id(model.id.empty() ? observed.last_writer : model.id);
  if (name.brand.empty() && model.provider.starts_with("deepseek")) name.brand = "deepseek";
  const Family* family = find_family(name);
  Terms terms{.on_edit = rule_for_edits(model, name, family, observed, host)};
  if (family != nullptr) terms.prices = family->prices;
  if (const ListPrice* listed = find_list_price(name)) {
    terms.dollars_a_million = listed->input;
    terms.price_is_assumed = model.input_price <= 0 && !listed->is_exactly_of(name);
    if (listed->is_exactly_of(name)) terms.context_limit = listed->context_limit;
    if (listed->cache_read > 0) {
      terms.prices.read = listed->cache_read / listed->input;
      terms.prices.write = 1;
    }
    terms.prices.output = listed->output / listed->input;
    terms.prices.long_context = listed->long_context;
  }
  if (model.input_price > 0) terms.dollars_a_million = model.input_price;
  if (model.context_limit > 0) terms.context_limit = model.context_limit;
  apply_host_prices(terms.prices, model, family != nullptr, observed);
  if (family == nullptr) guess_cache_rules(terms.prices, observed);
  apply_lifetime(terms.prices, model);
  terms.listed_prices = terms.prices;
  terms.prices = observed.cache.applied_to(terms.prices);
  return terms;
}

}  // namespace ctxfold::models
