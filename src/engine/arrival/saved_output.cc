#include "engine/arrival/saved_output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "text/glob.h"

namespace ctxfold::engine {
namespace {

namespace fs = std::filesystem;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() { reset(-1); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }
  void reset(int number) {
    if (const int old = std::exchange(number_, number); old >= 0) close(old);
  }

 private:
  int number_;
};

// Walks down from the root without following links, so nothing can be swapped in after the check.
void open_below(const fs::path& root, const fs::path& file, Descriptor& opened) {
  const fs::path relative = file.lexically_relative(root);
  if (relative.empty() || *relative.begin() == "..") return;
  opened.reset(open(root.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  for (const fs::path& name : relative) {
    opened.reset(openat(opened.get(), name.c_str(),
                        O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  }
}

}  // namespace

SavedOutput read_saved_output(const fs::path& file, std::string_view tool,
                              const config::Options& options) {
  std::error_code error;
  const fs::path real_file = fs::canonical(file, error);
  if (error || !text::any_glob_matches(options.trusted_tools, tool))
    return {.refusal = "source_denied"};
  Descriptor opened(-1);
  for (auto root = options.allowed_roots.begin();
       opened.get() < 0 && root != options.allowed_roots.end(); ++root) {
    open_below(*root, real_file, opened);
  }
  struct stat status{};
  if (fstat(opened.get(), &status) != 0 || !S_ISREG(status.st_mode))
    return {.refusal = "source_denied"};
  if (std::cmp_greater(status.st_size, options.max_output_chars)) return {.refusal = "too_large"};

  // Only the size seen above is read, however the file grows.
  std::string text(static_cast<size_t>(status.st_size), '\0');
  for (size_t size = 0; size < text.size();) {
    const ssize_t count = read(opened.get(), text.data() + size, text.size() - size);
    if (count <= 0) return {.refusal = "source_denied"};
    size += static_cast<size_t>(count);
  }
  return {.text = std::move(text)};
}

}  // namespace ctxfold::engine
