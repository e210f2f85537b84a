#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "fold/document.h"
#include "fold/log/line_kind.h"
#include "fold/log/prefix.h"

namespace ctxfold::fold {

constexpr std::array<bool, 256> byte_set(std::string_view bytes) {
  std::array<bool, 256> set{};
  for (const char c : bytes) set[static_cast<uint8_t>(c)] = true;
  return set;
}

// Equal for lines that differ only in numbers, ids, paths and spacing. Zero stays apart from other
// numbers, since "0 failed" and "3 failed" say different things. Sets `has_wide_space`
// if the line has two spaces in a row.
uint64_t template_key(std::string_view line, bool* has_wide_space = nullptr);

// A log's lines, by template and by group. Each template is classified once, by its first line.
// A group holds the lines that are alike: those of one template, or of a whole family
// where names vary so much that its templates seldom repeat.
class TemplatedLog {
 public:
  // The document must have lines, and outlive this.
  explicit TemplatedLog(const Document& document);

  const Document& document() const { return document_; }
  const LogPrefix& prefix() const { return prefix_; }
  size_t size() const { return template_of_.size(); }
  // Templates and groups are numbered below this.
  size_t template_count() const { return templates_.size(); }

  // A line as a view shows it, without the log's prefix.
  std::string_view as_shown(size_t line) const {
    const std::string_view whole = document_[line];
    return whole.substr(prefix_.has_tasks() ? prefix_.length_in(whole) : skips_[line]);
  }
  // The same without the name of its task.
  std::string_view operator[](size_t line) const { return document_[line].substr(skips_[line]); }
  uint32_t template_of(size_t line) const { return template_of_[line]; }
  const LineTraits& traits(size_t line) const { return templates_[template_of_[line]].traits; }
  LineKind kind(size_t line) const { return traits(line).kind; }
  Severity severity(size_t line) const { return traits(line).severity; }
  bool is_blank(size_t line) const { return kind(line) == LineKind::kBlank; }
  // Passing tests and progress: lines that say only that things went on as they should.
  bool is_routine(size_t line) const {
    return kind(line) == LineKind::kPass || kind(line) == LineKind::kProgress;
  }
  // What follows a line's timestamps and levels, trimmed, and how far that was indented.
  std::string_view message(size_t line) const;
  size_t indent(size_t line) const;

  // Whether a CI service has marked the steps of a job.
  bool has_scripts() const { return has_scripts_; }

  uint32_t group_of(size_t line) const { return templates_[template_of_[line]].group; }
  size_t group_size(size_t line) const { return templates_[group_of(line)].lines_in_group; }
  // Whether the line's group is a family, whose lines are less alike than those of one template.
  bool is_in_family(size_t line) const { return templates_[group_of(line)].leads_family; }

 private:
  struct Template {
    LineTraits traits;
    uint32_t first_line = 0;
    uint32_t group = 0;  // the first template of its group, which alone sets the rest
    uint32_t lines_in_group = 0;
    bool leads_family = false;
    uint8_t label_words = 0;  // before the message
  };

  void find_templates();
  std::vector<uint64_t> family_keys() const;
  void join_families();

  const Document& document_;
  LogPrefix prefix_;
  std::vector<uint32_t> template_of_;
  std::vector<uint16_t> skips_;  // the bytes of each line's prefix and task
  std::vector<bool> has_wide_space_;
  std::vector<Template> templates_;
  bool has_scripts_ = false;
};

}  // namespace ctxfold::fold
