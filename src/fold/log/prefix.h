#pragma once

#include <set>
#include <string>
#include <string_view>

#include "fold/document.h"

namespace ctxfold::fold {

// The fixed text that a log collector put before every line, if any, and a note that states it.
std::string_view common_label(const Document& document);
std::string label_note(std::string_view label);

// What a CI service or log collector put in front of the lines: fixed text, a label that names the
// job and step, and a timestamp, in that order. Any of them may be missing. After those may come
// the name of the task that printed the line, as in "web test: " or "web-1  | ".
class LogPrefix {
 public:
  explicit LogPrefix(const Document& document);

  // The fixed text and this line's label, if it has one; empty otherwise.
  std::string_view label_in(std::string_view line) const;
  // How many bytes of this line are prefix. A task's name is not counted, since views keep it.
  size_t length_in(std::string_view line) const;
  // Of a line without its prefix. Only a task that lists passing tests is known.
  std::string_view task_in(std::string_view text) const;
  bool has_labels() const { return has_labels_; }
  bool has_tasks() const { return !tasks_.empty(); }
  bool is_stamped(std::string_view line) const { return length_in(line) > literal_.size(); }
  bool has_timestamps() const { return !first_stamp_.empty(); }
  // States the fixed text and timestamps that were taken off the lines; empty if none were.
  std::string note() const;

 private:
  std::string_view stamp_in(std::string_view line) const;
  void find_stamps(const Document& document);
  void find_tasks(const Document& document);

  std::string_view literal_;
  std::string_view first_stamp_;
  std::string_view last_stamp_;
  bool has_labels_ = false;
  std::set<std::string_view> tasks_;
};

}  // namespace ctxfold::fold
