#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "fold/document.h"
#include "fold/draft.h"
#include "fold/request.h"

namespace ctxfold::fold {

// A document that a strategy has recognised and parsed. It may refer to the document and request.
class Content {
 public:
  virtual ~Content() = default;

  // A fold that hides no information, if this kind has one.
  virtual std::optional<Draft> lossless() { return std::nullopt; }
  // Whether the rendered lossless draft, read without other knowledge, gives the document back.
  virtual bool round_trips(std::string_view /*view*/) { return false; }

  // A fold that leaves out what is least likely to be needed, if there is any such part.
  virtual std::optional<Draft> lossy() = 0;
  // Whether the rendered lossy draft has the structure that this kind must keep.
  virtual bool well_formed(std::string_view /*view*/) { return true; }

  // Whether this is surely data or machine output, which may be folded even when a shell command
  // read it from a file. Source code and plain text are not: an agent may edit from them.
  virtual bool is_data() const { return false; }

  // Whether this is known to be noise, from which lines may be dropped on arrival: a log, markup or
  // large uniform data. All else counts as an answer, which loses lines only where the host would
  // cut them or the user has asked for less.
  virtual bool is_noise() const { return false; }
  // Whether the user has set an option that limits this kind of content.
  virtual bool is_capped() const { return false; }
};

// Each gives null for other content and for doubtful content, and turns a document down quickly.
using Recogniser = std::unique_ptr<Content>(const Document& document, const Request& request);
Recogniser recognise_json, recognise_ndjson, recognise_html, recognise_diff, recognise_code,
    recognise_table, recognise_log_of_tasks, recognise_search, recognise_mixed, recognise_log,
    recognise_prose, recognise_listing;

// Whether a JSON array or object, or a page, could start here, judging by a few bytes.
bool starts_like_json(std::string_view text);
bool starts_like_html(std::string_view text);

struct Strategy {
  std::string_view name;
  Recogniser* recognise;
  // False where is_data() never holds, which spares file reads the cost of recognition.
  bool may_be_data = true;
};

// Every strategy, in the order of detection: the first that recognises a document folds it.
std::span<const Strategy> strategies();

enum class LinesOf { kListing, kLog };

// The lossless fold of plain lines. Counts those that equal the one before, and takes off a label
// or a long folder that a run of them starts with. In a log, a diagnostic keeps its whole path.
Draft state_repeats_once(const Document& document, LinesOf kind);

// Whether the rendered draft, read without other knowledge, gives the document back.
bool repeats_round_trip(const Document& document, std::string_view view);

}  // namespace ctxfold::fold
