#include "models/token_scale.h"

#include <algorithm>

namespace ctxfold::models {
namespace {

// In shorter text, the provider's framing outweighs the tokenizer.
constexpr double kShortestSample = 100;
constexpr size_t kSamplesKept = 64;
// No tokenizer in use lies outside these multiples of o200k_base.
constexpr double kLowestRatio = 0.5;
constexpr double kHighestRatio = 2.5;
// One tokenizer varies this much between kinds of text, such as code and columns of numbers.
constexpr double kSpread = 1.5;
// At this length, a text's own ratio and the usual one count alike.
constexpr double kTokensOfEqualTrust = 300;

}  // namespace

double TokenScale::learn(double estimated, double counted) {
  if (estimated < kShortestSample) return usual_;
  const double ratio = counted / estimated;
  if (ratio < kLowestRatio || ratio > kHighestRatio) return usual_;

  samples_.insert(std::ranges::upper_bound(samples_, ratio, {}, &Sample::ratio),
                  {ratio, estimated});
  if (samples_.size() > kSamplesKept)
    samples_.erase(std::ranges::min_element(samples_, {}, &Sample::weight));
  // A median, because what a host adds unseen would drag a mean upwards.
  double to_middle = 0;
  for (const Sample& sample : samples_) to_middle += sample.weight / 2;
  for (const Sample& sample : samples_) {
    usual_ = sample.ratio;
    to_middle -= sample.weight;
    if (to_middle <= 0) break;
  }

  if (ratio > usual_ * kSpread || ratio < usual_ / kSpread) return usual_;
  return (counted + kTokensOfEqualTrust * usual_) / (estimated + kTokensOfEqualTrust);
}

}  // namespace ctxfold::models
