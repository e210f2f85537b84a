#include "platform/network.h"

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#endif

namespace ctxfold::platform {

bool is_loopback_address(const std::string& text) {
  constexpr unsigned char kLoopbackNetwork = 127;
  in6_addr address{};
  if (inet_pton(AF_INET, text.c_str(), &address) == 1)
    return address.s6_addr[0] == kLoopbackNetwork;
  return inet_pton(AF_INET6, text.c_str(), &address) == 1 &&
         (IN6_IS_ADDR_LOOPBACK(&address) ||
          (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == kLoopbackNetwork));
}

}  // namespace ctxfold::platform
