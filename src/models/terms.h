// What a model charges and allows, from its host, the catalogue and the conversation so far.
#pragma once

#include <string>
#include <string_view>

#include "ctxfold/conversation.h"
#include "models/catalogue.h"
#include "models/meter.h"

namespace ctxfold::models {

// What a conversation's messages show of the provider.
struct Observed {
  SeenCache cache;
  bool signed_reasoning = false;
  // The last model that left signed reasoning which the catalogue says is bound.
  std::string bound_writer;
  std::string last_writer;

  void add(const Message& message);
};

struct Terms {
  Prices listed_prices;
  Prices prices;                  // as the usage so far corrects them
  double dollars_a_million = 0;   // of uncached input tokens; 0 if unknown
  bool price_is_assumed = false;  // it is that of an earlier version
  size_t context_limit = 0;       // 0 if unknown
  OnEdit on_edit = OnEdit::kKept;

  bool binds_reasoning() const { return on_edit != OnEdit::kKept; }
};

// `host` is as in Setup. What `model` says outranks the catalogue.
Terms terms_of(const Model& model, const Observed& observed = {}, std::string_view host = {});

}  // namespace ctxfold::models
