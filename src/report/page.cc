#include "report/page.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "ctxfold/ctxfold.h"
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

  const int descriptor =
      open(file.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  std::FILE* stream = descriptor < 0 ? nullptr : fdopen(descriptor, "wb");
  const bool written =
      stream != nullptr && std::fwrite(page.data(), 1, page.size(), stream) == page.size();
  if (stream == nullptr || std::fclose(stream) != 0 || !written)
    throw Error(text::concat("cannot write ", file, ": ", std::strerror(errno)));
}

}  // namespace ctxfold::report
