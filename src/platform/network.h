#pragma once

#include <array>
#include <cstdint>

namespace ctxfold::platform {

struct Endpoint {
  std::array<unsigned char, 16> address;  // IPv6, into which IPv4 is mapped
  uint16_t port;
};

// Whether this account holds the client's end of a TCP connection within the machine. False if the
// system does not say.
bool is_own_client(const Endpoint& client, const Endpoint& server);

}  // namespace ctxfold::platform
