#include "fold/log/log.h"

#include "fold/listing/repeats.h"
#include "fold/log/evidence.h"
#include "fold/log/gaps.h"
#include "fold/log/survey.h"

namespace ctxfold::fold {
namespace {

using calls::Purpose;

class Log final : public Content {
 public:
  struct Certainty {
    bool is_log_like;
    bool is_data;
  };

  Log(const Document& document, const Request& request, Certainty certainty)
      : document_(document), request_(request), certainty_(certainty) {}

  std::optional<Draft> lossless() override { return state_repeats_once(document_, LinesOf::kLog); }
  bool round_trips(std::string_view view) override { return repeats_round_trip(document_, view); }

  std::optional<Draft> lossy() override {
    const TemplatedLog log(document_);
    LineSelection selection(log, request_);
    std::string trace = select_evidence(selection, request_, certainty_.is_log_like);
    Draft draft = draft_of(selection);
    draft.trace = std::move(trace);
    return draft;
  }

  bool is_data() const override { return certainty_.is_data; }
  // Which of its lines are noise is decided line by line.
  bool is_noise() const override { return true; }
  bool is_capped() const override { return request_.settings.max_log_lines.has_value(); }

 private:
  const Document& document_;
  const Request& request_;
  Certainty certainty_;
};

}  // namespace

std::unique_ptr<Content> recognise_log(const Document& document, const Request& request) {
  constexpr size_t kFewestLines = 4;
  constexpr size_t kFewestLinesOfUnknownForm = 150;
  const bool is_asked_for = request.asked_for_less || request.settings.max_log_lines;
  if (document.size() < kFewestLines || (request.purpose == Purpose::kAnswer && !is_asked_for))
    return nullptr;
  const LogSurvey found = survey_log(document);
  if (found.lines == 0) return nullptr;
  const bool sure = found.machine_made_reaches(60) ||
                    (request.purpose == Purpose::kLog &&
                     (found.machine_made_reaches(3) || 2 * found.templates <= found.lines));
  const bool reports = found.verdicts > 0 || (request.failed && found.errors > 0);
  const bool is_long = document.size() >= kFewestLinesOfUnknownForm;
  const bool is_log_like = sure || (reports && (is_long || found.machine_made_reaches(6)));
  const auto log = [&] {
    return std::make_unique<Log>(document, request, Log::Certainty{is_log_like, sure});
  };
  if (sure || request.failed || request.purpose == Purpose::kRun ||
      request.purpose == Purpose::kLog)
    return log();
  if (3 * found.like_code >= found.lines) return nullptr;
  if (reports && found.machine_made_reaches(6)) return log();
  if (request.purpose == Purpose::kUnknownCommand && !is_asked_for && !request.is_cut())
    return nullptr;
  // A log of unknown form still repeats itself.
  const bool repetitive = 4 * found.templates <= found.lines && (is_long || found.templates <= 2);
  const bool is_cut_answer = request.is_cut() && request.purpose == Purpose::kUnknownCommand;
  return found.machine_made_reaches(35) || (repetitive && !is_cut_answer) ? log() : nullptr;
}

}  // namespace ctxfold::fold
