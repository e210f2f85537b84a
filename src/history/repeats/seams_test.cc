// Pointers within a view that was re-encoded on arrival.
#include <gmock/gmock.h>

#include <random>
#include <regex>

#include "testing/agent.h"
#include "testing/views.h"
#include "text/strings.h"

namespace ctxfold::history {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using text::concat;

std::string matches_in(const std::string& folder, size_t file) {
  return testing::lines(8, [&](size_t i) {
    return concat(folder, testing::word(file), ".ts:", 10 * i + 1, ":const ",
                  testing::word(100 * file + i), " = zoneOf(parcel);");
  });
}

class Searches : public ::testing::Test {
 protected:
  std::string search(const std::string& folder, const std::vector<size_t>& files) {
    std::string output;
    for (const size_t file : files) output += matches_in(folder, file);
    agent.step({agent.shell(concat("rg -n zoneOf --max-count ", ++searches), output)});
    return agent.sent().back();
  }

  testing::Agent agent;
  size_t searches = 100;
};

TEST_F(Searches, ASecondOneShowsOnlyTheFilesThatAreNew) {
  ASSERT_THAT(search("src/rates/", {1, 2, 3, 4}), HasSubstr("nothing hidden"));
  const std::string view = search("src/rates/", {5, 2, 3, 6});
  EXPECT_THAT(view, HasSubstr(concat("\n[… lines 9-24: same as the 18 lines from \"src/rates/",
                                     testing::word(2), ".ts:\" in the output of ")));
  EXPECT_THAT(view, HasSubstr(concat("]\nsrc/rates/", testing::word(6), ".ts:\n1:")));
}

TEST_F(Searches, EqualLinesUnderAnotherFolderAreNotTheSame) {
  ASSERT_THAT(search("services/shipping/", {1, 2, 3, 4}), HasSubstr("paths are under"));
  EXPECT_THAT(search("services/invoicing/", {1, 2, 3, 4}), Not(HasSubstr("same as")));
  EXPECT_THAT(search("services/invoicing/", {1, 2, 3, 5}), HasSubstr("same as"));
}

TEST_F(Searches, EachPointerNamesWholeFilesOfTheOriginalAndEveryOtherMatchIsShown) {
  const std::regex pointer(R"(\[… lines (\d+)-(\d+): same as)");
  std::mt19937_64 random(1);
  size_t pointers = 0;
  for (size_t round = 0; round < 12; ++round) {
    std::vector<size_t> files;
    for (size_t file = 0; file < 8 + round; ++file) {
      if (file == 7 + round || random() % 3 > 0) files.push_back(file);
    }
    const std::string view = search("src/rates/", files);
    std::vector<bool> is_pointed(files.size());
    for (std::sregex_iterator at(view.begin(), view.end(), pointer), end; at != end; ++at) {
      const size_t first = std::stoul(at->str(1)) - 1;
      const size_t last = std::stoul(at->str(2));
      ASSERT_TRUE(first % 8 == 0 && last % 8 == 0) << view;
      for (size_t i = first / 8; i < last / 8; ++i) is_pointed.at(i) = true;
      EXPECT_THAT(agent.retrieve(view, {.start_line = first + 1, .end_line = first + 8}),
                  HasSubstr(matches_in("src/rates/", files[first / 8])));
      ++pointers;
    }
    for (size_t i = 0; i < files.size(); ++i) {
      const std::string group = concat("src/rates/", testing::word(files[i]), ".ts:\n1:const ",
                                       testing::word(100 * files[i]));
      EXPECT_NE(text::contains(view, group), is_pointed[i]) << view;
    }
  }
  EXPECT_GT(pointers, 10U);
}

}  // namespace
}  // namespace ctxfold::history
