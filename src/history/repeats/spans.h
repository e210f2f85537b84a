#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "history/transcript.h"

namespace ctxfold::history {

// Finds runs of lines that the request already shows.
class SpanIndex {
 public:
  struct Span {
    Pointer pointer;
    const Listing* target;
    size_t bytes;
  };

  // The runs in a result that an earlier result or an earlier part of it shows, or that this or an
  // earlier call wrote, in order. Time is linear in the result, and in the results that are new
  // since the last call.
  std::vector<Span> find_spans(const Transcript& transcript, const Result& result);

  // Indexes one more result, which find_spans would otherwise do when it first needs it. False if
  // there is none.
  bool read_ahead(const Transcript& transcript);

 private:
  struct Source {
    const Result* result;
    const Listing* listing;
    bool is_input;
    // Set for the result that is being searched: its lines so far that stay as text.
    const std::vector<bool>* above = nullptr;

    bool shows(size_t line) const {
      return above != nullptr ? (*above)[line] : is_input || result->shows(line);
    }
    bool has_folded(size_t line) const {
      return !is_input && result->view.kind == View::Kind::kFolded && !result->shows(line);
    }
  };
  struct Place {
    uint32_t source, line, earlier;  // `earlier`: the place before with the same key, plus one
  };

  void add(const Source& source);
  void add_line(size_t line, uint64_t key);  // of the last source
  void index(const Transcript& transcript, size_t inputs, size_t outputs);
  Span longest_at(const Result& result, size_t line, uint64_t key, text::LineRange within);

  std::vector<Source> sources_;
  std::vector<Place> places_;
  boost::unordered_flat_map<uint64_t, uint32_t> latest_place_;
  size_t inputs_indexed_ = 0;
  size_t outputs_indexed_ = 0;
};

}  // namespace ctxfold::history
