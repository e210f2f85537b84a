// The last line of every view, which names the stored original.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ctxfold::fold {

enum class MarkerStyle { kFull, kCompact };

// "[ctxfold: SUMMARY. Retrieve more: hash=H]". Headroom's clients recognise that ending.
// If the original `was_cut`, the marker says that its hash does not lead to the rest.
std::string write_marker(std::string_view summary, std::string_view hash, MarkerStyle style,
                         bool was_cut = false);

struct Marker {
  std::string_view hash;  // empty for another tool's marker
  size_t offset;          // where its line starts
};

// The marker that ends a view written by ctxfold or by a Headroom plugin. It has to be a whole
// line, so source code that mentions a marker has none.
std::optional<Marker> find_marker(std::string_view text);

}  // namespace ctxfold::fold
