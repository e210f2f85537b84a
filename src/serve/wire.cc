#include "serve/wire.h"

#include <boost/json/array.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "serve/line_stream.h"
#include "serve/wire_shapes.h"
#include "text/strings.h"

namespace ctxfold::serve {

namespace json = boost::json;

namespace {

// An adapter with a scorer sends one frame at a time, so the next line is its answer.
std::vector<WordScore> ask_for_scores(LineStream& stream, std::span<const std::string_view> words) {
  const json::object question{{"score", json::array(words.begin(), words.end())}};
  const auto line = LineStream::write(serialize(question)) ? stream.read() : std::nullopt;
  if (!line) throw Error("the adapter has gone");
  const json::value answer = json::parse(line->text);
  std::vector<WordScore> scores;
  for (const json::value& pair : answer.at("scores").as_array())
    scores.push_back({pair.at(0).to_number<double>(), pair.at(1).to_number<double>()});
  return scores;
}

// No model is offered the tool "original". It gives the JavaScript API a whole one, as JSON.
std::string answer_tool(Engine& engine, const text::Fields& request,
                        const std::string& conversation) {
  const std::string_view arguments = request.view("arguments");
  if (request.view("name") != "original")
    return engine.call_tool(request.view("name"), arguments, conversation);
  const Retrieved original =
      engine.retrieve({.hash = text::Fields(json::parse(arguments)).string("hash"),
                       .conversation = conversation,
                       .mode = "full",
                       .max_chars = SIZE_MAX,
                       .paged = false});
  return serialize(json::object{{"found", original.found}, {"text", original.text}});
}

}  // namespace

json::object WireSession::open(const text::Fields& request) {
  Setup setup{.options = request.string("options"),
              .worktree = request.string("worktree"),
              .host = request.string("host"),
              .unsaved = request.is_set("unsaved"),
              .guards_writes = !request.is_set("unguarded")};
  if (request.is_set("hasScorer")) setup.scorer = scorer_;
  std::optional<std::string> invalid;
  try {
    engine_ = std::make_unique<Engine>(setup);
  } catch (const Error& error) {
    if (!request.is_set("replayIfInvalid")) throw;
    invalid = error.what();
    setup.replay_only = true;
    engine_ = std::make_unique<Engine>(setup);
  }
  host_ = engine_->describe().storage.in_memory ? "" : setup.host;
  is_restricted_ = request.is_set("restricted");
  json::object description = wire::write_description(*engine_);
  if (invalid) description["invalid"] = *invalid;
  return description;
}

json::object WireSession::plan(const text::Fields& request, const std::string& conversation) {
  unfinished_.erase(conversation);
  if (request.find("messages") == nullptr) throw Error("a plan needs \"messages\"");
  const Plan plan = engine_->plan(wire::read<History>(request));
  if (plan.unfinished) unfinished_[conversation] = wire::read<History>(request);
  return wire::write_plan(plan);
}

json::object WireSession::resume(const std::string& conversation) {
  auto waiting = unfinished_.extract(conversation);
  if (waiting.empty()) return wire::write_plan({.out_of_sync = true});
  const Plan plan = engine_->plan(waiting.mapped());
  if (plan.unfinished) unfinished_.insert(std::move(waiting));
  return wire::write_plan(plan);
}

json::object WireSession::rewrite(const text::Fields& request, const std::string& conversation) {
  try {
    return threads_.use(conversation).rewrite(*engine_, request);
  } catch (...) {
    threads_.erase(conversation);
    throw;
  }
}

void WireSession::count_hooks(const text::Fields& request, const std::string& conversation) {
  const std::string_view op = request.view("op");
  // The outputs that the adapter let pass without asking.
  const auto skipped = request.object("skipped");
  if (op == "fold" || op == "rewrite" || skipped) hooks_.fired(host_, Hook::kToolResult);
  if (op == "plan" || op == "rewrite") hooks_.fired(host_, Hook::kHistory);
  if (op == "plan" && is_restricted_) hooks_.fired(host_, Hook::kRestrictedHistory);
  if (!skipped) return;
  for (const std::string_view reason : {"too_small", "preserved"}) {
    if (const size_t count = skipped->amount(reason); count > 0)
      engine_->count_skipped(conversation, reason, count);
  }
}

json::object WireSession::dispatch(const json::value& frame) {
  const text::Fields request(frame);
  const std::string_view op = request.view("op");
  if (op == "open") return open(request);
  if (!engine_) throw Error("the first request must be \"open\"");
  const std::string conversation = request.string("conversation");
  if (request.is_set("needsHistory") && !engine_->follows(conversation))
    return {{"outOfSync", true}};
  count_hooks(request, conversation);
  if (const std::string transcript = request.string("transcript"); !transcript.empty())
    engine_->set_transcript(conversation, transcript);
  if (op == "fold") return wire::write_folded(engine_->fold(wire::read<ToolOutput>(request)));
  if (op == "plan") return plan(request, conversation);
  if (op == "rewrite") return rewrite(request, conversation);
  if (op == "resume") return resume(conversation);
  if (op == "wayBack") return {{"text", engine_->way_back(wire::read<History>(request))}};
  if (op == "report") return {{"text", engine_->report(conversation)}};
  if (op == "screen") return wire::screen_for_proxy(*engine_, request);
  if (op == "renewals") {
    const Renewals plan =
        engine_->plan_renewals(conversation, wire::read<Model>(request, "model"),
                               wire::read<Usage>(request, "usage"), request.is_set("isWorking"));
    return {{"times", plan.times}, {"everyMs", plan.every_ms}, {"lifetimeMs", plan.lifetime_ms}};
  }
  if (op == "unpoint") {
    const auto text =
        engine_->without_pointers(conversation, request.view("callId"), request.view("view"));
    return text ? json::object{{"text", *text}} : json::object();
  }
  if (op == "tool") return {{"text", answer_tool(*engine_, request, conversation)}};
  if (op == "check") {
    if (const auto refusal =
            engine_->check_call(conversation, request.view("tool"), request.view("arguments")))
      return {{"refusal", *refusal}};
  } else if (op == "folding") {
    engine_->set_folding(conversation, request.is_set("on"));
  } else if (op == "renewed") {
    engine_->count_renewal(conversation, wire::read<Usage>(request, "usage"));
  } else if (op == "link") {
    engine_->link(conversation, request.string("parent"));
  } else if (op == "forget") {
    unfinished_.erase(conversation);
    engine_->forget(conversation);
  } else {
    throw Error(text::concat("unknown operation \"", op, '"'));
  }
  return {};
}

std::string WireSession::answer(std::string_view frame) {
  json::monotonic_resource memory(frame.size() + 1024);
  boost::system::error_code error;
  const json::value request = json::parse(frame, error, &memory, {.allow_invalid_utf8 = true});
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

// A step's results and its request come in close succession, and none should wait behind a write of
// counts or a checkpoint. Those are left for the pause that follows, or done late if none does.
void serve_stdio() {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  constexpr auto kPause = 3ms;
  constexpr auto kLongestUntidy = 300ms;
  LineStream stream(kLargestFrame);
  WireSession session([&](auto words) { return ask_for_scores(stream, words); });
  std::optional<Clock::time_point> tidy_by;
  while (const auto frame = stream.read()) {
    const std::string reply = frame->too_long
                                  ? R"({"error":"a frame is larger than the limit of 256 MiB"})"
                                  : session.answer(frame->text);
    if (!LineStream::write(reply)) return;
    const bool is_in_succession = tidy_by.has_value();
    if (!is_in_succession) tidy_by = Clock::now() + kLongestUntidy;
    bool more = true;
    while (more && Clock::now() < *tidy_by && !stream.has_input({})) more = session.work_ahead();
    // Waking a core can take as long as a plan, so within a succession the engine does not sleep.
    const Clock::time_point awake_until = Clock::now() + (is_in_succession ? kPause : 0ms);
    while (Clock::now() < awake_until && !stream.has_input({})) std::this_thread::yield();
    if (Clock::now() < *tidy_by && stream.has_input(is_in_succession ? 0ms : kPause)) continue;
    bool untidy = session.tidy();
    tidy_by.reset();
    while (more && !stream.has_input({})) more = session.work_ahead();
    while (untidy && !stream.has_input(kRestBetweenTidying)) untidy = session.tidy();
  }
}

}  // namespace ctxfold::serve
