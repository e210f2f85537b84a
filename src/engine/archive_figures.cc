// The part of ctxfold/archive.h that `stats` and `replay` use.
#include "ctxfold/archive.h"
#include "engine/state.h"
#include "fold/marker.h"

namespace ctxfold {

std::string_view marked_hash(std::string_view text) {
  return fold::find_marker(text).value_or(fold::Marker{}).hash;
}

std::vector<ConversationFigures> Archive::conversations(std::string_view first_day) {
  return state_.store.peek(
      [&](store::Store& store) { return store.read_conversations(first_day); });
}

std::vector<SeenModel> Archive::models() {
  return state_.store.peek([](store::Store& store) { return store.read_models(); });
}

}  // namespace ctxfold
