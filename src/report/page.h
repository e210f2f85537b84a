#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace ctxfold::report {

// Writes a self-contained HTML page, for its owner alone, that shows `data`: a Report of
// page/report.ts. Throws an Error that names the file.
void write_page(const std::string& file, const boost::json::value& data);

}  // namespace ctxfold::report
