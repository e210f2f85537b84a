// The sum of many replays.
#pragma once

#include <boost/json/array.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "replay/replay.h"
#include "report/report.h"

namespace ctxfold::replay {

class Results {
 public:
  // Only a page needs every request kept.
  Results(const Settings& settings, bool for_page) : settings_(settings), for_page_(for_page) {}

  // Replays a conversation, less the requests that a fork shares with one added before.
  void add(std::string name, Recording recording);
  void rename_last(std::string name) { report_.conversations.back().id = std::move(name); }
  void skip(const std::string& file, const std::string& reason);
  void count_damage(size_t lines) { damaged_lines_ += lines; }
  size_t size() const { return report_.conversations.size(); }

  report::Report report() &&;

 private:
  bool drop_shared_requests(Recording& recording);
  std::string verdict() const;
  std::string opening() const;
  std::vector<std::string> notes() const;

  const Settings& settings_;
  bool for_page_;
  report::Report report_{"replay"};
  std::unordered_map<uint64_t, uint64_t> owners_;  // the conversation of each request, as hashes
  std::set<std::string> counted_ids_;
  std::map<Saving, std::pair<size_t, Figures>> by_saving_;  // conversations, and their sums
  std::map<std::pair<std::string, std::string>, Figures> by_host_and_model_;
  int64_t peak_with_ = 0, peak_without_ = 0;  // summed over the conversations
  boost::json::array skipped_;
  size_t damaged_lines_ = 0;
  Caveats caveats_;
  SetupChanges changes_;
};

}  // namespace ctxfold::replay
