// What each model charges and allows, as of 2027-01-02. docs/models.md names the sources.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/meter.h"

namespace ctxfold::models {

struct Version {
  size_t generation = 0;
  size_t revision = 0;
  auto operator<=>(const Version&) const = default;
};

// What a model's id says, in any provider's spelling.
struct ModelName {
  std::string_view brand;  // as in the catalogue, such as "claude"; empty if it is not there
  std::optional<Version> version;
  bool is_alias = false;           // it may stand for any version from `version` on
  std::vector<std::string> words;  // the id's runs of letters and of digits, in lower case

  // Whether any of these words, which are separated by spaces, is in the id.
  bool has(std::string_view any_of) const;
};

ModelName parse_model_id(std::string_view id);

// What becomes of a model's earlier reasoning when text before it changes.
enum class OnEdit { kKept, kDropped, kRefused };

// Models with the same cache and the same rule for their reasoning.
struct Family {
  std::string_view brand;
  std::string_view lines;  // one of these words is in the id; empty: any id
  Version from;
  Prices prices;
  OnEdit on_edit = OnEdit::kKept;
};

// An alias, or a version that is newer than the catalogue, is of its line's newest family.
const Family* find_family(const ModelName& name);

// The maker's own price, in US dollars a million tokens.
struct ListPrice {
  std::string_view brand;
  std::string_view lines;
  Version from, to;
  double input, output;
  size_t context_limit = 0;  // 0 where it depends on the route
  LongContext long_context;
  double cache_read = 0;  // for a model that is in no family

  bool is_exactly_of(const ModelName& name) const;
};

// The last price of the model's line up to its version. Null if there is none.
const ListPrice* find_list_price(const ModelName& name);

}  // namespace ctxfold::models
