// The sum of many replays, as text, as JSON and as the data of a page.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "replay/replay.h"

namespace ctxfold::replay {

class Results {
 public:
  // Only a page needs every request kept.
  Results(const Settings& settings, bool for_page) : settings_(settings), for_page_(for_page) {}

  // Replays a conversation, less the requests that a fork shares with one added before.
  void add(std::string name, Recording recording);
  void rename_last(std::string name) { conversations_.back().name = std::move(name); }
  void skip(const std::string& file, const std::string& reason);
  void count_damage(size_t lines) { damaged_lines_ += lines; }
  size_t size() const { return conversations_.size(); }

  std::string text() const;
  boost::json::object json() const;
  boost::json::object page_data() const;

 private:
  struct Sums {
    Figures real;
    Figures unlimited;  // with a host and a model that let ctxfold edit history
    size_t conversations = 0;
  };
  struct Conversation {
    std::string name, format, title;
    std::vector<std::string> models;
    Figures sums;
    std::vector<RequestRecord> requests;
  };

  bool drop_shared_requests(Recording& recording);
  bool has_limits() const { return bound_ + arrivals_only_ + without_adapter_ > 0; }
  std::string hosts_text() const;
  std::vector<std::string> notes() const;

  const Settings& settings_;
  bool for_page_;
  std::vector<Conversation> conversations_;
  std::unordered_map<uint64_t, uint64_t> owners_;  // the conversation of each request, as hashes
  Counts counts_;
  Sums sums_;
  std::map<std::pair<std::string, std::string>, Sums> by_host_and_model_;
  int64_t peak_with_ = 0, peak_without_ = 0;  // summed over the conversations
  std::vector<Fold> largest_folds_;

  boost::json::array skipped_;
  size_t damaged_lines_ = 0;
  Caveats caveats_;
  // Conversations.
  size_t bound_ = 0, arrivals_only_ = 0, without_adapter_ = 0, without_subagents_ = 0;
  size_t ran_with_ctxfold_ = 0;
};

}  // namespace ctxfold::replay
