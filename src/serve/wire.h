// The protocol between an adapter and its engine: one JSON object a line, each way.
// adapters/protocol.ts has the shapes.
#pragma once

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "ctxfold/conversation.h"
#include "ctxfold/ctxfold.h"
#include "ctxfold/scorer.h"
#include "serve/codex_thread.h"
#include "serve/hook_log.h"
#include "text/json.h"
#include "text/lru.h"

namespace ctxfold::serve {

inline constexpr size_t kLargestFrame = size_t{256} << 20;

class WireSession {
 public:
  // `adapters_scorer` is used if the adapter says that it has one.
  explicit WireSession(Scorer adapters_scorer = {}) : scorer_(std::move(adapters_scorer)) {}

  // Always one reply, without its newline. A failure is a reply with "error".
  std::string answer(std::string_view frame);
  bool tidy() { return engine_ && engine_->tidy(); }
  bool work_ahead() { return engine_ && engine_->work_ahead(); }

 private:
  static constexpr size_t kThreadsKept = 16;

  boost::json::object dispatch(const boost::json::value& frame);
  boost::json::object open(const text::Fields& request);
  boost::json::object plan(const text::Fields& request, const std::string& conversation);
  boost::json::object resume(const std::string& conversation);
  boost::json::object rewrite(const text::Fields& request, const std::string& conversation);
  void count_hooks(const text::Fields& request, const std::string& conversation);

  Scorer scorer_;
  std::unique_ptr<Engine> engine_;
  // By conversation. They are the largest requests, so the adapter need not send them again.
  std::map<std::string, History> unfinished_;
  text::Lru<CodexThread> threads_{kThreadsKept};
  std::string host_;  // empty where nothing may go to disk
  bool is_restricted_ = false;
  HookLog hooks_;
};

// Answers an adapter's frames from standard input on standard output, until either is closed.
void serve_stdio();
// Likewise for a Model Context Protocol client. Throws Error for invalid configuration.
void serve_mcp(const Setup& setup);

}  // namespace ctxfold::serve
