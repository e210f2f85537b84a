#include "report/page.h"

#include "ctxfold/ctxfold.h"
#include "platform/files.h"
#include "report/json_text.h"
#include "text/strings.h"

// What stands before and after the data. page/embed.js writes them at build time.
extern "C" const char ctxfold_page_start[], ctxfold_page_end[];

namespace ctxfold::report {

void write_page(const std::string& file, const boost::json::value& data) {
  std::string page = ctxfold_page_start;
  for (const char byte : json_text(data)) {
    // Without a "<", nothing in the data can end its element.
    byte == '<' ? page.append("\\u003c") : page.append(1, byte);
  }
  page += ctxfold_page_end;

  if (const auto error = platform::write_private_file(file, page, platform::Writing::kReplace))
    throw Error(text::concat("cannot write ", file, ": ", error.message()));
}

}  // namespace ctxfold::report
