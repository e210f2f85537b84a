#include "engine/arrival/arrival.h"
#include "platform/files.h"
#include "platform/folders.h"
#include "text/strings.h"

namespace ctxfold::engine {

std::string_view read_saved_output(const State& state, const ToolOutput& output,
                                   std::string& whole) {
  const config::Options& options = state.options;
  if (!text::any_glob_matches(options.trusted_tools, output.tool)) return "source_denied";
  const auto read = [&](const std::string& name, std::string& text) -> std::string_view {
    const std::filesystem::path file = platform::resolve_path(name, state.setup.worktree);
    for (const std::filesystem::path& root : options.allowed_roots) {
      const auto error = platform::read_file_below(root, file, options.max_output_chars, text);
      if (!error) return "";
      if (error == std::errc::file_too_large) return "too_large";
    }
    return "source_denied";
  };
  if (!output.saved_file.empty()) return read(output.saved_file, whole);
  for (const ToolOutput::Piece& piece : output.saved_parts) {
    std::string text;
    const std::string_view refusal = piece.file.empty() ? "" : read(piece.file, text);
    if (!refusal.empty()) return refusal;
    whole += piece.file.empty() ? piece.text : text;
    if (whole.size() > kLargestOutput) return "too_large";
  }
  return "";
}

}  // namespace ctxfold::engine
