// How many tokens a model counts for each one that ctxfold estimates, learnt from reported usage.
#pragma once

#include <vector>

namespace ctxfold::models {

class TokenScale {
 public:
  double usual() const { return usual_; }

  // A request grew by `counted` tokens for text that was estimated at `estimated`. Returns the
  // scale for that text: its own where it is long, and the usual one where it is short or where
  // the request must have held more than the text, such as an image.
  double learn(double estimated, double counted);

 private:
  struct Sample {
    double ratio, weight;
  };

  std::vector<Sample> samples_;  // the heaviest, in order of ratio
  double usual_ = 1;
};

}  // namespace ctxfold::models
