#include <algorithm>
#include <boost/asio/ip/address.hpp>

#include "ctxfold/ctxfold.h"
#include "serve/http/service.h"
#include "text/digest.h"
#include "text/strings.h"

namespace ctxfold::http {
namespace {

// "host", "host:80", "[::1]" or "[::1]:80".
bool is_loopback_authority(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  if (colon != std::string_view::npos && !authority.ends_with(']')) {
    if (!std::ranges::all_of(authority.substr(colon + 1), text::is_digit)) return false;
    authority = authority.substr(0, colon);
  }
  if (authority.ends_with(']') && text::consume(authority, "[")) authority.remove_suffix(1);
  return is_loopback(authority);
}

// By digest, so that the time taken says nothing of the token.
bool is_token(std::string_view given, std::string_view token) {
  return !token.empty() && text::digest(given) == text::digest(token);
}

}  // namespace

bool is_loopback(std::string_view host) {
  boost::system::error_code is_no_address;
  auto address = boost::asio::ip::make_address(host, is_no_address);
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    address = make_address_v4(boost::asio::ip::v4_mapped, address.to_v6());
  const bool has_zone = text::contains(host, "%");  // Asio takes any text for one
  return (address.is_loopback() && !has_zone) || text::lowercase(host) == "localhost";
}

void Guard::check_bind(std::string_view host) const {
  if (token.empty() && !is_loopback(host))
    throw Error(text::concat(host,
                             " is not a loopback address; to listen on it, set "
                             "HEADROOM_PROXY_TOKEN to a secret that clients must send"));
}

bool Guard::trusts(const Request& request) const {
  // A page whose own name has been pointed at 127.0.0.1 still sends that name as its Host.
  if (request.from_owner && is_loopback_authority(request.header("host"))) return true;
  const std::string_view authorization = request.header("authorization");
  constexpr std::string_view kScheme = "bearer ";
  return is_token(request.header("x-headroom-proxy-token"), token) ||
         (text::lowercase(authorization).starts_with(kScheme) &&
          is_token(authorization.substr(kScheme.size()), token));
}

std::optional<Response> Guard::intercept(const Request& request) const {
  const std::string_view origin = request.header("origin");
  // A browser sends some requests without asking first, so withholding CORS headers is not enough.
  if (!origin.empty() && !admits_origin(origin)) return detail_response(404, "Not Found");
  if (request.method == "OPTIONS" && !origin.empty()) {
    return Response{204,
                    "",
                    {{"access-control-allow-methods", "GET, POST"},
                     {"access-control-allow-headers",
                      "authorization, content-encoding, content-type, x-headroom-bypass, "
                      "x-headroom-proxy-token, x-headroom-stack"}}};
  }
  const bool health =
      request.method == "GET" && text::is_one_of(request.path, "/livez /readyz /health");
  if (health || trusts(request)) return std::nullopt;
  if (request.from_owner) return detail_response(404, "Not Found");
  Response unauthorized{401, R"({"error":"unauthorized"})"};
  unauthorized.headers["www-authenticate"] = "Bearer";
  return unauthorized;
}

void Guard::add_cors(const Request& request, Response& response) const {
  const std::string_view origin = request.header("origin");
  if (origin.empty() || !admits_origin(origin)) return;
  response.headers["access-control-allow-origin"] = origin;
  response.headers["vary"] = "Origin";
}

bool Guard::admits_origin(std::string_view origin) const {
  if (!origins.empty()) {
    return std::ranges::any_of(origins,
                               [&](const std::string& one) { return one == origin || one == "*"; });
  }
  return (text::consume(origin, "http://") || text::consume(origin, "https://")) &&
         is_loopback_authority(origin);
}

}  // namespace ctxfold::http
