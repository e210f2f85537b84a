// The history of a replayed conversation, as the host alone has it and as ctxfold sends it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/request_meter.h"
#include "replay/hindsight.h"
#include "replay/settings.h"

namespace ctxfold::replay {

struct Result {
  std::optional<std::string> unfolded;  // the host's own text, where it keeps a view instead
  std::optional<size_t> tokens_unfolded;
  std::optional<std::string> planned;  // sent in place of what the host keeps
  bool has_pointers = false;
  std::string strategy;  // of the last change
};

struct Entry {
  explicit Entry(Message held = {}) : message(std::move(held)), results(message.parts.size()) {}

  Message message;              // as the host keeps it
  std::vector<Result> results;  // one for each part

  const std::string& original(size_t part) const;
  const std::string& sent(size_t part) const;
};

// Entries have the numbers of their turns; those that a replay adds come after all of these.
class Context {
 public:
  // The host's prefix, which no recording holds, names the agent's `directory`.
  Context(size_t turns, std::string directory, const hosts::Host& host, models::Side really_sent);

  Entry& operator[](size_t entry) { return entries_[entry]; }
  size_t entry_at(size_t position) const { return order_[position]; }
  models::RequestMeter& meter() { return meter_; }

  void append(size_t turn, Entry entry);
  // A step that only ctxfold's side has. It stays for as long as `turn` does.
  void add_before(size_t turn, Entry entry);
  // Does what the host did to its history before this turn.
  void follow_host(const Turn& turn);

  // Puts on the meter, and returns, the messages that are new or changed since the last call, as
  // the host holds them.
  History take_changes(bool all);
  // `had_all` is whether the plan was given all messages.
  void apply(const Plan& plan, bool had_all);
  // The calls with which the agent would have fetched what `step` needs and the request lacks.
  // `count` gets the result that each unfolds, and the text that it brings.
  std::vector<Part> retrievals_for(const Message& step,
                                   const std::function<void(Place, std::string_view)>& count);
  // Those with which it reads about so many tokens of the newest results in the record again.
  std::vector<Part> read_again(double tokens);

 private:
  size_t first_kept() const { return compaction_ ? compaction_->first_kept : 0; }
  // By how much a stored record has moved the host's messages forward.
  size_t shift() const;
  void show(size_t position);
  void show_all();
  void replace(size_t position, const Replacement& replacement);
  void set_compaction(std::optional<Compaction> compaction);
  Message as_held(size_t position) const;
  void edit(const HostEdit& edit);

  std::vector<Entry> entries_;
  std::vector<std::vector<size_t>> added_before_;
  std::vector<size_t> order_;
  size_t known_ = 0;    // leading messages that the meter has as they are
  size_t planned_ = 0;  // leading messages whose results the host has stored as they were planned
  std::optional<Compaction> compaction_;  // its places are positions in `order_`
  const hosts::Host& host_;
  std::string directory_;
  Hindsight hindsight_;
  std::set<std::pair<size_t, size_t>> read_again_;  // entries and parts
  models::RequestMeter meter_;
};

}  // namespace ctxfold::replay
