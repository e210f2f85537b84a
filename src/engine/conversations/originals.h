#pragma once

#include <optional>
#include <string>

#include "config/policy.h"
#include "engine/conversations/surroundings.h"
#include "history/transcript.h"

namespace ctxfold::engine {

// Keeps an original in the store for every marker that one conversation sends.
class Originals {
 public:
  Originals(const std::string& conversation, const Surroundings& around)
      : conversation_(conversation), around_(around) {}

  // For a result whose view has just changed. Throws Error.
  void put(store::Store& store, const history::Result& result, std::string_view reason) const;

  // Holds the originals of the results from `first` on, and of all results every few minutes. One
  // that is gone is stored again from the host's text, if the store can be written. `of_family`
  // is for a host whose history has markers that the transcript lacks: all holds are renewed.
  void keep_alive(const history::Transcript& transcript, size_t first, bool of_family);
  void renew_next_time() { next_renewal_ = 0; }

  // An original that the host's own text still has, whatever became of the store.
  std::optional<Lookup> recover(const history::Transcript& transcript, const std::string& hash);

 private:
  store::Entry entry_for(const history::Result& result, std::string_view reason) const;

  const std::string& conversation_;
  const Surroundings& around_;
  int64_t next_renewal_ = 0;
};

config::Policy policy_for(const config::Options& options, const Part& part,
                          const calls::Call& call);

}  // namespace ctxfold::engine
