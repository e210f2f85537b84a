#include "serve/wire_proxy.h"

#include <boost/json/array.hpp>
#include <cstddef>
#include <string_view>

#include "models/terms.h"
#include "serve/wire_members.h"
#include "serve/wire_shapes.h"

namespace ctxfold::serve::wire {

boost::json::object screen_for_proxy(const Engine& engine, const boost::json::object& request) {
  constexpr size_t kCharsPerToken = 4;
  const Description::Proxy& proxy = engine.describe().proxy;
  const bool is_early =
      count_at(request, "contextChars") / kCharsPerToken < proxy.min_context_tokens;
  const bool is_bound = models::terms_of(engine.with_options(read_model(request)),
                                         {.signed_reasoning = flag_at(request, "hasSigned")})
                            .binds_reasoning();
  const auto verdicts = list_at(request, "results", [&](const boost::json::object& result) {
    const bool stays =
        flag_at(result, "isError") || count_at(result, "chars") < proxy.min_message_chars ||
        (is_bound && flag_at(result, "answered")) || engine.protects(read_call(result));
    if (stays) return std::string_view("keep");
    return std::string_view(is_early ? "later" : "send");
  });
  return {{"verdicts", boost::json::array(verdicts.begin(), verdicts.end())}};
}

}  // namespace ctxfold::serve::wire
