#include <gtest/gtest.h>

#include "serve/http/service.h"

namespace ctxfold::http {
namespace {

TEST(Guard, TellsLoopbackHosts) {
  for (const char* host : {"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1", "LocalHost"})
    EXPECT_TRUE(is_loopback(host)) << host;
  for (const char* host :
       {"0.0.0.0", "::", "::ffff:128.0.0.1", "127.0.0.1.example", "::1%example", ""})
    EXPECT_FALSE(is_loopback(host)) << host;
}

}  // namespace
}  // namespace ctxfold::http
