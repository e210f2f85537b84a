// What `stats` and `replay` have to say, as text, as JSON and as a page.
#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ctxfold/figures.h"
#include "report/bill.h"
#include "report/table.h"

namespace ctxfold::report {

// A table, with what a page says about it.
struct Section {
  std::string_view id, title, lead;
  Table table;
};

// A change to the user's setup, and what it would have saved in billionths of a dollar.
struct Tip {
  std::string_view kind;
  std::string change, setting;
  int64_t cost = 0;
  std::optional<double> share;  // of the whole bill
};

struct Conversation : ConversationFigures {
  std::vector<RequestRecord> requests;  // only a page needs them
};

struct Fold {
  std::string tool, subject, strategy;
  size_t tokens_before = 0;
  size_t tokens_after = 0;
  std::string original, view;
};

// Each form adds its own breakdown of the counts.
struct Report {
  std::string text() const;
  std::string json() const;
  // Writes a self-contained HTML page, for its owner alone. Throws an Error that names the file.
  void write_page(const std::string& file) const;

  std::string_view command;
  Counts counts;
  std::vector<Conversation> conversations;
  std::vector<Section> sections;  // the first is the main one
  std::vector<std::string> notes;
  std::vector<Tip> advice;
  std::string opening;          // of the text
  boost::json::object details;  // of the JSON

  // Of the page.
  std::string lead;
  bool is_hypothetical = false;
  std::optional<Comparison> peak;
  std::vector<Fold> folds;
  std::vector<std::string> footnotes;
};

// Both bills and the tokens sent, without ctxfold and with it, and a replay's own rows.
Table comparison_table(const Figures& figures, const std::optional<Comparison>& peak = {});
Section strategies_section(const Counts& counts);

// Adds every figure, and the rates that follow from them.
boost::json::object describe(const Figures& figures, boost::json::object description = {});
// One line of valid UTF-8 and its end, with 17.3 where Boost would write 1.73E1.
std::string json_line(const boost::json::value& value);

}  // namespace ctxfold::report
