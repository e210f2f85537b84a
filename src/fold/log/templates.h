#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "fold/document.h"
#include "fold/log/line_kind.h"
#include "fold/log/prefix.h"

namespace ctxfold::fold {

// Equal for lines that differ only in numbers, ids, paths and spacing. Zero stays apart from other
// numbers, since "0 failed" and "3 failed" say different things.
uint64_t template_key(std::string_view line);

// A log's lines, grouped by template. Each template is classified once, by its first line.
class TemplatedLog {
 public:
  TemplatedLog(const Document& document, const LogPrefix& prefix);

  size_t size() const { return template_of_.size(); }
  size_t template_count() const { return traits_.size(); }

  // A line without the log's prefix.
  std::string_view operator[](size_t line) const {
    const std::string_view whole = document_[line];
    return whole.substr(prefix_.length_in(whole));
  }
  uint32_t template_of(size_t line) const { return template_of_[line]; }
  const LineTraits& traits(size_t line) const { return traits_[template_of_[line]]; }
  LineKind kind(size_t line) const { return traits(line).kind; }

  // Passing tests and progress: lines that say only that things went on as they should.
  bool is_routine(size_t line) const {
    return kind(line) == LineKind::kPass || kind(line) == LineKind::kProgress;
  }
  // Like template_of, but all passing tests are one group and all progress is another.
  size_t group_of(size_t line) const {
    return is_routine(line) ? traits_.size() + (kind(line) == LineKind::kPass ? 0 : 1)
                            : template_of_[line];
  }
  size_t group_count() const { return traits_.size() + 2; }

 private:
  const Document& document_;
  const LogPrefix& prefix_;
  std::vector<uint32_t> template_of_;
  std::vector<LineTraits> traits_;
};

}  // namespace ctxfold::fold
