#include "serve/wire.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "serve/line_stream.h"
#include "serve/wire_shapes.h"
#include "text/strings.h"

namespace ctxfold::serve {

namespace json = boost::json;

namespace {

// No model is offered this tool. It gives the JavaScript API a whole original, unpaged, as JSON.
constexpr std::string_view kOriginalTool = "original";

std::string read_original(Engine& engine, std::string_view arguments,
                          const std::string& conversation) {
  const Retrieved original =
      engine.retrieve({.hash = std::string(text_at(json::parse(arguments).as_object(), "hash")),
                       .conversation = conversation,
                       .mode = "full",
                       .max_chars = SIZE_MAX,
                       .paged = false});
  return serialize(json::object{{"found", original.found}, {"text", original.text}});
}

}  // namespace

json::object WireSession::dispatch(const json::value& frame) {
  const json::object& request = frame.as_object();
  const std::string_view op = text_at(request, "op");
  if (op == "open") {
    const Setup setup = read_setup(request);
    engine_ = std::make_unique<Engine>(setup);
    host_ = setup.host;
    return write_description(*engine_);
  }
  if (!engine_) throw Error("the first request must be \"open\"");
  const std::string conversation(text_at(request, "conversation"));
  // The outputs that the adapter let pass without asking.
  if (const json::value* skipped = request.if_contains("skipped")) {
    for (const std::string_view reason : {"too_small", "preserved"}) {
      const json::value* count = skipped->as_object().if_contains(reason);
      if (count != nullptr)
        engine_->count_skipped(conversation, reason, count->to_number<size_t>());
    }
  }
  if (op == "fold" || request.contains("skipped")) hooks_.fired(Hook::kToolResult);
  if (op == "plan") hooks_.fired(Hook::kHistory);
  if (op == "fold") return write_folded(engine_->fold(read_output(request)));
  if (op == "plan") return write_plan(engine_->plan(read_history(request)));
  if (op == "tool" && text_at(request, "name") == kOriginalTool)
    return {{"text", read_original(*engine_, text_at(request, "arguments"), conversation)}};
  if (op == "tool")
    return {{"text", engine_->call_tool(text_at(request, "name"), text_at(request, "arguments"),
                                        conversation)}};
  if (op == "link") {
    engine_->link(conversation, std::string(text_at(request, "parent")));
  } else if (op == "forget") {
    engine_->forget(conversation);
  } else {
    throw Error(text::concat("unknown operation \"", op, '"'));
  }
  return {};
}

std::string WireSession::answer(std::string_view frame) {
  json::monotonic_resource memory(frame.size() + 1024);
  json::parse_options trusting;
  trusting.allow_invalid_utf8 = true;
  json::error_code error;
  const json::value request = json::parse(frame, error, &memory, trusting);
  json::object reply;
  try {
    if (error) throw Error("garbled frame: " + error.message());
    reply = dispatch(request);
  } catch (const Error& failure) {
    reply["error"] = failure.what();
  } catch (const std::exception& failure) {
    reply["error"] = text::concat("cannot answer the request: ", failure.what());
  }
  if (request.is_object() && request.get_object().contains("id")) reply["id"] = request.at("id");
  return serialize(reply);
}

void WireSession::tidy() {
  if (!engine_) return;
  engine_->tidy();
  if (!engine_->describe().storage.in_memory) hooks_.flush(host_);
}

void serve_stdio() {
  WireSession session;
  LineStream stream(kLargestFrame);
  while (const auto frame = stream.read()) {
    const std::string reply = frame->too_long
                                  ? R"({"error":"a frame is larger than the limit of 256 MiB"})"
                                  : session.answer(frame->text);
    if (!LineStream::write(reply)) return;
    session.tidy();
    for (bool more = true; more && !stream.has_input();) more = session.work_ahead();
  }
}

}  // namespace ctxfold::serve
