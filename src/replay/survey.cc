#include "replay/survey.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include "ctxfold/ctxfold.h"
#include "hosts/codex/codex.h"
#include "hosts/opencode/opencode.h"
#include "platform/clock.h"
#include "platform/folders.h"
#include "replay/sources/records.h"
#include "replay/sources/sources.h"
#include "text/strings.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;
using hosts::NextRecord;

// For a database, that of its write-ahead log if it is later.
int64_t last_written(const fs::path& file) {
  std::error_code error, ignored;
  const fs::file_time_type written = std::max(fs::last_write_time(file, error),
                                              fs::last_write_time(file.string() + "-wal", ignored));
  if (error) return platform::system_time();  // reading it will name the cause
  const auto age = fs::file_time_type::clock::now() - written;
  return platform::system_time() -
         std::chrono::duration_cast<std::chrono::milliseconds>(age).count();
}

// A fork of a Codex thread names the log that has its history, and those records follow its first.
// Where that log is gone, they count as a part of the prompt that ctxfold cannot change.
// Gives only the records before `end`. Each base ends earlier than the last, so no chain loops.
NextRecord with_inherited(std::shared_ptr<RecordStream> own, const fs::path& file,
                          size_t end = SIZE_MAX) {
  return [own = std::move(own), file, end,
          inherited = NextRecord()]() mutable -> std::optional<text::Json> {
    if (std::optional<text::Json> record = inherited ? inherited() : std::nullopt) return record;
    inherited = nullptr;
    std::optional<text::Json> record = own->next();
    if (!record || text::count_of(*record, "ordinal") >= end) return std::nullopt;
    const auto base = own->records() == 1 ? hosts::codex::base_of(*record) : std::nullopt;
    if (!base || base->end >= end) return record;
    if (const auto log = find_codex_log(base->thread, fs::absolute(file).parent_path()))
      inherited = with_inherited(std::make_shared<RecordStream>(open_bytes(*log)), *log, base->end);
    return record;
  };
}

bool is_in_project(const Survey& survey, const std::string& directory) {
  return survey.project.empty() ||
         (!directory.empty() && platform::is_inside(directory, survey.project));
}

void take(const Survey& survey, std::string name, Recording recording) {
  int64_t last = 0;
  for (const Turn& turn : recording.turns) last = std::max(last, turn.message.ended_ms);
  if ((last == 0 || last >= survey.active_since) && is_in_project(survey, recording.directory))
    survey.results.add(std::move(name), std::move(recording));
}

void skip(const Survey& survey, const std::string& name, const Error& error) {
  survey.warn(text::concat("skipped ", name, ": ", error.what()));
  survey.results.skip(name, error.what());
}

Damage read_database(const Survey& survey, const fs::path& file) {
  const auto visit = [&](const hosts::opencode::Session& session) {
    if (session.updated_ms < survey.written_since || !is_in_project(survey, session.directory))
      return;
    survey.progress(session.share_done);
    const std::string name = text::concat(file.string(), '#', session.id);
    try {
      if (Recording recording = session.read(); complete(recording))
        take(survey, name, std::move(recording));
    } catch (const Error& error) {
      skip(survey, name, error);
    }
  };
  return {hosts::opencode::for_each_session(file, visit), "a row that is not JSON"};
}

Damage read_log(const Survey& survey, const fs::path& file) {
  std::error_code error;
  const auto size = static_cast<double>(std::max<uintmax_t>(fs::file_size(file, error), 1));
  const auto stream = std::make_shared<RecordStream>(open_bytes(file, [&](size_t read) {
    if (static_cast<double>(read) < size) survey.progress(static_cast<double>(read) / size);
  }));
  const size_t before = survey.results.size();
  size_t number = 0;
  try {
    read_recordings(with_inherited(stream, file), [&](Recording recording) {
      if (fs::is_directory(subagent_folder(file), error)) recording.has_subagents_elsewhere = false;
      take(survey, text::concat(file.string(), '#', ++number), std::move(recording));
    });
  } catch (const NoConversation&) {
    const Damage& damage = stream->damage();
    if (damage.lines > 0) throw Error("it is not valid JSON on " + damage.first);
    if (damage.torn && stream->records() == 0) throw Error("its JSON is cut short");
    if (survey.passes_over_empty_logs) return {};
    if (stream->records() == 0) throw Error("it is empty");
    throw;
  }
  if (number == 1 && survey.results.size() > before) survey.results.rename_last(file.string());
  return stream->damage();
}

}  // namespace

void Survey::add(const fs::path& file) const {
  progress(0);
  if (last_written(file) < written_since) return;
  try {
    const Damage damage =
        hosts::opencode::is_sqlite_file(file) ? read_database(*this, file) : read_log(*this, file);
    results.count_damage(damage.lines);
    if (damage.lines > 0) {
      warn(text::concat(file.string(), ": skipped ", text::counted(damage.lines, "damaged line"),
                        ", starting with ", damage.first));
    }
    if (damage.torn) warn(file.string() + " ends in an unfinished record, which is left out");
  } catch (const Error& error) {
    skip(*this, file.string(), error);
  }
}

}  // namespace ctxfold::replay
