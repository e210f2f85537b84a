#include "engine/arrival/saved_output.h"

#include "platform/files.h"
#include "text/glob.h"

namespace ctxfold::engine {

SavedOutput read_saved_output(const std::filesystem::path& file, std::string_view tool,
                              const config::Options& options) {
  if (!text::any_glob_matches(options.trusted_tools, tool)) return {.refusal = "source_denied"};
  for (const std::filesystem::path& root : options.allowed_roots) {
    std::string text;
    const auto error = platform::read_file_below(root, file, options.max_output_chars, text);
    if (!error) return {.text = std::move(text)};
    if (error == std::errc::file_too_large) return {.refusal = "too_large"};
  }
  return {.refusal = "source_denied"};
}

}  // namespace ctxfold::engine
