// A reader for each host's recordings. They pass over what they do not know, since hosts add kinds
// of record with most releases.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "formats/members.h"
#include "replay/recording.h"

namespace ctxfold::replay {

using formats::arguments_in, formats::count_of, formats::exit_code_after, formats::text_in;
using formats::items_of, formats::Json, formats::member_of, formats::number_of, formats::string_of;

// Unix milliseconds, from such a number or from "2026-02-09T05:36:50.297Z"; else 0.
int64_t time_of(const Json& object, std::string_view key);
// 0 if there is no such number.
double dollars_of(const Json& object, std::string_view key);
// Whether one of these tool definitions is ctxfold's.
bool offers_own_tools(std::span<const Json> tools);

// Reads a log record by record, and keeps no reference to one.
class LogReader {
 public:
  virtual ~LogReader() = default;
  virtual void read(const Json& record) = 0;
  virtual std::vector<Recording> finish() = 0;
};

// Older releases write subagents into the same file.
std::unique_ptr<LogReader> claude_code_reader();
// A rollout, or bare items of the Responses API.
std::unique_ptr<LogReader> codex_reader();
std::unique_ptr<LogReader> dsh_reader();
std::unique_ptr<LogReader> pi_reader();
// What `opencode run --format json` prints.
std::unique_ptr<LogReader> opencode_run_reader();

// What `opencode export` (v1) and `opencode session export` (v2) print.
Recording read_opencode_v1(const Json& exported);
Recording read_opencode_v2(const Json& exported);

// In Codex's code mode, the model writes a script that calls the tools. Makes such a call that of
// the commands or the patch in it, if it holds nothing else.
void unwrap_script(Part& call);

}  // namespace ctxfold::replay
