#pragma once

#include <vector>

#include "history/batches/names.h"
#include "history/transcript.h"

namespace ctxfold::history {

// Keeps the counts of a conversation's names in step with its transcript and views.
class NameCounts {
 public:
  explicit NameCounts(const Transcript& transcript) : transcript_(transcript) {}

  // Counts what the transcript has gained. Nothing is read until this is called.
  void catch_up() {
    while (read_ahead()) {
    }
  }
  // Counts one more message or result. False if there is none.
  bool read_ahead();
  void view_changed(const Result& result);
  // Takes a result's copies out of the counts (-1), or puts them back (+1).
  void count_copies(size_t result, int sign) { count_copies(sent_names_[result], sign); }
  void count_copies(const std::vector<Names::Id>& ids, int sign);

  Names& names() { return names_; }

 private:
  const Transcript& transcript_;
  Names names_;
  std::vector<std::vector<Names::Id>> sent_names_;
  size_t messages_counted_ = 0;
};

}  // namespace ctxfold::history
