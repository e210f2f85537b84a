// The sum of many replays, as text, as JSON and as the data of a page.
#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <vector>

#include "replay/replay.h"

namespace ctxfold::replay {

class Results {
 public:
  explicit Results(const Settings& settings) : settings_(settings) {}

  void add(std::string name, Outcome outcome);
  void skip(const std::string& file, const std::string& reason);
  bool empty() const { return conversations_.empty(); }

  std::string text() const;
  boost::json::object json() const;
  boost::json::object page_data() const;

 private:
  struct Conversation {
    std::string name, format;
    store::Figures sums;
    std::vector<store::RequestRecord> requests;
  };
  struct Comparison {
    const char* name;
    const char* key;
    int64_t without, with;
    bool is_bill = false;
  };

  std::vector<Comparison> comparisons() const;
  std::vector<std::string> notes() const;
  double dollars(int64_t bill) const;

  const Settings& settings_;
  std::vector<Conversation> conversations_;
  boost::json::array skipped_;
  store::Counts counts_;
  int64_t output_bill_ = 0;
  Caveats caveats_;
  std::vector<Fold> largest_folds_;
};

}  // namespace ctxfold::replay
