// Records in the store, with all that they stand for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compaction/folder.h"
#include "ctxfold/archive.h"

namespace ctxfold::engine {

struct State;

struct StoredRecord {
  std::string hash;
  std::string text;
  std::string entries;  // as compaction::Record encodes them
  // The originals that it leads to: one part for each compaction so far, and the others.
  std::vector<std::string> parts;
  std::vector<std::string> attachments;
};

class Records {
 public:
  // A record that is not stored yet.
  struct Draft {
    StoredRecord record;
    std::vector<compaction::Original> originals;
    size_t turns = 0;
  };
  enum class Purpose { kCompaction, kWayBack };

  Records(const std::string& conversation, State& state)
      : conversation_(conversation), state_(state) {}

  std::optional<StoredRecord> load(const std::string& hash);
  // The last record that the host keeps in these messages.
  std::optional<StoredRecord> find_in(std::span<const Message> messages);
  // Lets the conversation hold all that the record leads to. False if any of it is gone.
  bool hold(const StoredRecord& record);

  // `messages` follow what `earlier` stands for. `window` is in tokens, and 0 if unknown.
  Draft fold(std::span<const Message> messages, const std::optional<StoredRecord>& earlier,
             size_t window, Purpose purpose);
  void commit(const Draft& draft);
  // Stores all that a record which was sent stands for, once more and under its hash.
  StoredRecord restore(const Compaction& sent, std::span<const Message> messages);

 private:
  compaction::KnownResult look_up(const Part& part, const calls::Call& call, Draft& draft);

  const std::string& conversation_;
  State& state_;
};

// Puts the earlier parts before a record's own, if `lookup` has found one.
void add_earlier_parts(State& state, const std::optional<std::string>& conversation,
                       Lookup& lookup);

// See Engine::way_back.
std::string write_way_back(State& state, const History& history);

}  // namespace ctxfold::engine
