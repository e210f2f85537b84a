#pragma once

#include <string>
#include <string_view>

#include "text/digest.h"

namespace ctxfold::store {

inline constexpr std::string_view kAnyCall = "any";

// The ledger has an entry under this key if the engine made `view` for the call that `scope` names.
// What a host adds after the marker does not count.
inline std::string view_key(std::string_view scope, std::string_view view, std::string_view hash) {
  return text::digest_of_fields({"view", scope, view.substr(0, view.rfind(hash)), hash});
}

}  // namespace ctxfold::store
