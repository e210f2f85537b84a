// What follows from the counts: what a bill came to, and where it went.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ctxfold/figures.h"

namespace ctxfold::report {

// To one decimal. Empty if `whole` is 0.
std::optional<double> percent(int64_t part, int64_t whole);

// An amount without ctxfold and with it.
struct Comparison {
  // The input bill, or with the output the whole one. It is in money if any prices are known, and
  // then leaves out the requests that have none.
  static Comparison input_bill(const Figures& figures);
  static Comparison whole_bill(const Figures& figures);
  static Comparison tokens_sent(const Figures& figures);

  // Negative where ctxfold costs more.
  std::optional<double> saved() const { return percent(without - with, without); }
  // "$1.23", or a number with its unit.
  std::string text(int64_t amount) const;

  const char* name;
  int64_t without, with;
  bool is_money = false;
  const char* unit = "";
};

// "$0.42: 12.3% of the input bill, and 9.8% of the whole bill", without the money if none is known.
std::string saving_text(const Figures& figures);
// A dash if no price is known.
std::string saved_money_text(const Figures& figures);
// What a table cannot show of money.
std::string money_note(const Figures& figures);
// The mean price of an uncached input token, where prices are known.
std::optional<double> dollars_per_million(const Figures& figures);
// What ctxfold does and does not do with this model in this host, in full sentences.
std::string what_ctxfold_does(const SeenModel& seen);

// What the bill with ctxfold is spent on.
struct BillPart {
  const char* key;
  const char* name;
  int64_t bill;
  std::optional<double> share;  // counts from before the parts were kept have none
};
std::vector<BillPart> parts_of(const Figures& figures);

int64_t net_tokens(const Figures& figures);

using Group = std::pair<std::string, Figures>;
// Days are in order of time, and the others by weight.
std::vector<Group> groups(const Counts& counts, std::string CountKey::* name);
// A dozen or so, the last of which stands for all others.
std::vector<Group> largest_tools(const Counts& counts);

}  // namespace ctxfold::report
