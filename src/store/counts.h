#pragma once

#include "ctxfold/figures.h"

namespace ctxfold::store {

using ctxfold::CountKey, ctxfold::Counts, ctxfold::Figures, ctxfold::RequestRecord;
using ctxfold::kFigureNames, ctxfold::kLongestCountName;

}  // namespace ctxfold::store
