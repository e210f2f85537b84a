#include "replay/trial_engine.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "config/load.h"
#include "platform/folders.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace ctxfold::replay {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

std::vector<std::string> spill_folders() {
  const fs::path data =
      platform::environment("XDG_DATA_HOME").value_or(platform::home_folder() / ".local/share");
  return {data / "opencode/tool-output", data / "opencode/shell"};
}

std::string without_side_effects(std::string_view given) {
  json::parse_options lenient;
  lenient.allow_comments = true;
  lenient.allow_trailing_commas = true;
  given = text::without_bom(given);
  json::value options = json::parse(text::is_blank(given) ? "{}" : given, {}, lenient);
  json::object& members = options.as_object();
  members["storage"] = json::object{{"kind", "memory"}};
  if (json::value* ccr = members.if_contains("ccr"); ccr != nullptr && ccr->is_object())
    ccr->get_object().erase("persist");
  members["debug"] = false;
  return serialize(options);
}

}  // namespace

void check_settings(const Settings& settings) {
  config::load_options({.options = settings.options, .use_environment = settings.use_environment});
}

std::unique_ptr<Engine> trial_engine(const Settings& settings, const std::string& directory) {
  return std::make_unique<Engine>(Setup{.options = without_side_effects(settings.options),
                                        .worktree = directory,
                                        .host = "replay",
                                        .spill_folders = spill_folders(),
                                        .use_environment = settings.use_environment});
}

bool is_saved_output(const std::string& file) {
  std::error_code error;
  return fs::is_regular_file(file, error) &&
         std::ranges::any_of(spill_folders(), [&](const std::string& folder) {
           return platform::is_inside(file, folder);
         });
}

}  // namespace ctxfold::replay
