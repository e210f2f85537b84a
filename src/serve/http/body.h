#pragma once

#include <boost/json/value.hpp>
#include <string>

#include "formats/json_spans.h"
#include "serve/http/message.h"

namespace ctxfold::http {

// The body of a request, which must be a JSON object. Throws Refusal.
struct JsonBody {
  // Takes the request's bytes, and undoes its Content-Encoding.
  explicit JsonBody(Request& request);

  std::string text;  // as the client wrote it
  formats::JsonSpan spans;
  boost::json::value value;
};

}  // namespace ctxfold::http
