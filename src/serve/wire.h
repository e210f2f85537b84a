// The protocol between an adapter and its engine: one JSON object a line, each way.
// adapters/protocol.ts has the shapes.
#pragma once

#include <boost/json/object.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "ctxfold/ctxfold.h"
#include "serve/hook_log.h"

namespace ctxfold::serve {

inline constexpr size_t kLargestFrame = size_t{256} << 20;

class WireSession {
 public:
  // Always one reply, without its newline. A failure is a reply with "error".
  std::string answer(std::string_view frame);
  void tidy();
  bool work_ahead() { return engine_ && engine_->work_ahead(); }

 private:
  boost::json::object dispatch(const boost::json::value& request);

  std::unique_ptr<Engine> engine_;
  std::string host_;
  HookLog hooks_;
};

// Answers the frames of standard input on standard output, until either is closed.
void serve_stdio();

}  // namespace ctxfold::serve
