// One object of a source of options.
//
// A project's file comes with a repository that anyone may have written. So it has no say in how a
// view, a batch or a record is made: all it can do is withhold something from them. Each option
// names what a project may do with it, and by default that is nothing.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/options.h"
#include "text/json.h"

namespace ctxfold::config {

// These say whether a project may have the value that it asks for, given the user's own.
inline constexpr auto kNever = [](const auto& /*asked*/, const auto& /*own*/) { return false; };
inline constexpr auto kFreely = [](const auto& /*asked*/, const auto& /*own*/) { return true; };
inline constexpr std::less_equal kOnlyLower;
inline constexpr std::greater_equal kOnlyHigher;
auto only_to(auto value) {
  return [value](const auto& asked, const auto& own) { return asked == value || asked == own; };
}

class Source {
 public:
  // `ignored` is null unless this is a project's file, and then gets the keys that are not taken.
  Source(text::Fields fields, std::vector<std::string>* ignored)
      : fields(std::move(fields)), ignored_(ignored) {}

  bool is_project() const { return ignored_ != nullptr; }
  void ignore(std::string_view key) const { ignored_->push_back(fields.name(key)); }

  // Whether `own` took the value.
  template <typename Rule = decltype(kNever)>
  bool set(std::string_view key, auto& own, auto asked, Rule project_may = {}) const {
    if (!asked) return false;
    const bool may = !is_project() || project_may(*asked, own);
    may ? text::assign(own, std::move(asked)) : ignore(key);
    return may;
  }

  // Each of these reads a value, and takes what a project may do as `set` does.
  void flag(std::string_view key, auto& own, auto... rule) const {
    set(key, own, fields.flag(key), rule...);
  }
  void count(std::string_view key, size_t least, auto& own, auto... rule) const {
    set(key, own, fields.count(key, least), rule...);
  }
  template <typename Enum>
  void choice(std::string_view key, std::string_view words, Enum& own, auto... rule) const {
    set(key, own, fields.choice<Enum>(key, words), rule...);
  }
  // A flag that is given as one of `words`, of which `yes` sets it.
  void word_flag(std::string_view key, std::string_view words, std::string_view yes, auto& own,
                 auto... rule) const {
    if (const auto word = fields.word(key, words))
      set(key, own, std::optional(word == yes), rule...);
  }

  // A project's higher threshold goes to `minimum`, and leaves the user's own as it is.
  void threshold(std::string_view key, size_t least, auto& own, size_t& minimum) const {
    if (!is_project()) return count(key, least, own);
    const size_t users = std::optional<size_t>(own).value_or(0);
    size_t raised = users;
    count(key, least, raised, kOnlyHigher);
    if (raised > users) minimum = raised;
  }

  // A list to which a project may add.
  void exceptions(std::string_view key, std::vector<std::string>& own) const {
    const auto asked = fields.texts(key);
    if (!asked) return;
    if (!is_project()) own.clear();
    for (const std::string& item : *asked) {
      if (std::ranges::count(own, item) == 0) own.push_back(item);
    }
  }

  // A list of which a project may keep some: each item that one of the user's `covers`.
  void permissions(std::string_view key, auto& own, auto asked, auto covers) const {
    if (!asked) return;
    const size_t refused = std::erase_if(*asked, [&](const auto& item) {
      const auto allows = [&](const auto& allowed) { return covers(item, allowed); };
      return is_project() && std::ranges::none_of(own, allows);
    });
    if (refused > 0) ignore(key);
    if (refused == 0 || !asked->empty()) own = std::move(*asked);
  }

  // Has `read` read a member that is an object, and refuses the keys that it does not ask for.
  void section(std::string_view key, auto read) const {
    const auto object = fields.object(key);
    if (!object) return;
    const Source inner(*object, ignored_);
    read(inner);
    inner.fields.refuse_others();
  }

  const text::Fields fields;

 private:
  std::vector<std::string>* ignored_;
};

// Lays one source's options over `options`. Its rules go before the ones already there; any other
// list replaces the earlier one. Throws Error for an unknown key or a value that is not allowed.
// `ignored` is given for a project's file, and gets the keys that such a file may not set so.
void apply_layer(const text::Json& layer, const std::filesystem::path& worktree, Options& options,
                 std::vector<std::string>* ignored);

}  // namespace ctxfold::config
