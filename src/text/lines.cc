#include "text/lines.h"

#include <algorithm>
#include <bit>

#include "text/scan.h"

namespace ctxfold::text {

Lines::Lines(std::string_view text) : text_(text) {
  constexpr size_t kUsualLineBytes = 48;
  starts_.reserve(text.size() / kUsualLineBytes + 2);
  for (size_t offset = 0; offset < text.size(); offset += Block::kBytes) {
    for (uint64_t ends = Block(text.substr(offset)).any_of('\n'); ends != 0; ends &= ends - 1)
      starts_.push_back(static_cast<uint32_t>(offset + std::countr_zero(ends) + 1));
  }
  if (!text.empty() && text.back() != '\n')
    starts_.push_back(static_cast<uint32_t>(text.size() + 1));
}

std::string_view Lines::slice(LineRange range) const {
  if (range.empty()) return {};
  return text_.substr(starts_[range.begin], starts_[range.end] - starts_[range.begin]);
}

size_t Lines::line_at(size_t offset) const {
  const auto next =
      std::upper_bound(starts_.begin() + 1, starts_.end() - (size() > 0 ? 1 : 0), offset);
  return static_cast<size_t>(next - starts_.begin()) - 1;
}

size_t count_lines(std::string_view text) {
  size_t count = !text.empty() && text.back() != '\n' ? 1 : 0;
  for (size_t offset = 0; offset < text.size(); offset += Block::kBytes)
    count += std::popcount(Block(text.substr(offset)).any_of('\n'));
  return count;
}

}  // namespace ctxfold::text
