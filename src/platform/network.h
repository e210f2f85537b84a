#pragma once

#include <string>

namespace ctxfold::platform {

// Whether the text is an IPv4 or IPv6 address that never leaves this machine. No name is looked up.
bool is_loopback_address(const std::string& text);

}  // namespace ctxfold::platform
