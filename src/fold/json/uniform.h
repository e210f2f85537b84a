#pragma once

#include <cstddef>

#include "text/json_tree.h"

namespace ctxfold::fold {

// Whether most of a value lies in sequences of `fewest` or more like records: the elements of an
// array, or the members of a map. A manifest or a single resource is not uniform.
bool is_uniform_data(const text::JsonTree& tree, text::JsonTree::Id root, size_t fewest);

// Whether much of the JSON is what people wrote, as in a list of comments.
bool is_thread(const text::JsonTree& tree);

}  // namespace ctxfold::fold
