#include "history/batches/name_counts.h"

namespace ctxfold::history {

void NameCounts::count_copies(const std::vector<Names::Id>& ids, int sign) {
  for (const Names::Id id : ids) names_[id].copies += sign;
}

void NameCounts::view_changed(const Result& result) {
  if (result.index >= sent_names_.size()) return;
  count_copies(result.index, -1);
  sent_names_[result.index].clear();
  if (!result.part.cleared) names_.find(result.sent(), sent_names_[result.index]);
  count_copies(result.index, 1);
}

bool NameCounts::read_ahead() {
  std::vector<Names::Id> found;
  const auto mark = [&](std::string_view text, bool Names::Name::* flag) {
    found.clear();
    names_.find(text, found);
    for (const Names::Id id : found) {
      names_[id].said = true;
      names_[id].*flag = true;
    }
  };
  if (messages_counted_ < transcript_.messages().size()) {
    for (const Part& part : transcript_.messages()[messages_counted_++].parts) {
      if (part.type == Part::Type::kText) mark(part.text, &Names::Name::discussed);
    }
    return true;
  }
  if (sent_names_.size() < transcript_.results().size()) {
    const Result& result = transcript_.results()[sent_names_.size()];
    const calls::Call& call = result.call;
    mark(call.plans, &Names::Name::discussed);
    mark(call.command.empty() ? call.words : call.command,
         call.searches ? &Names::Name::searched : &Names::Name::said);
    mark(call.replaced, &Names::Name::said);
    for (const std::string& text : call.written) mark(text, &Names::Name::said);
    names_.find(result.part.text, sent_names_.emplace_back());
    for (const Names::Id id : sent_names_.back()) names_.mention(id, result.index);
    count_copies(result.index, 1);
    if (result.part.cleared || result.view.kind == View::Kind::kPointers ||
        result.view.kind == View::Kind::kFolded)
      view_changed(result);
    return true;
  }
  return false;
}

}  // namespace ctxfold::history
