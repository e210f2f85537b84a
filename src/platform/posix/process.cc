#include "platform/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <sstream>

#include "ctxfold/ctxfold.h"
#include "platform/folders.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header

namespace ctxfold::platform {
namespace {

namespace fs = std::filesystem;

void run_with_output(std::vector<std::string> command, int output) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run " + command[0] + ": " + std::strerror(error));
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw Error(command[0] + " failed; its own messages are above");
}

}  // namespace

void prepare_process() {
#ifdef __GLIBC__
  // Left to adapt these, malloc keeps tens of megabytes for good after one large output.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 << 20);
#endif
}

int64_t process_id() { return getpid(); }

fs::path own_executable() {
#ifdef __APPLE__
  uint32_t size = 0;
  _NSGetExecutablePath(nullptr, &size);
  std::string path(size, '\0');
  _NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.c_str());
#else
  return fs::canonical("/proc/self/exe");
#endif
}

bool is_on_path(std::string_view program) {
  std::istringstream folders(environment("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path file = fs::path(folder) / program;
    if (access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file)) return true;
  }
  return false;
}

void run_program(std::vector<std::string> command) {
  run_with_output(std::move(command), STDOUT_FILENO);
}

void become_program(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  execvp(words[0], words.data());
  throw Error("cannot run " + command[0] + ": " + std::strerror(errno));
}

std::string output_of(std::vector<std::string> command) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) throw Error("cannot make a temporary file for the output of " + command[0]);
  const int descriptor = fileno(file.get());
  run_with_output(std::move(command), descriptor);
  std::string output(static_cast<size_t>(std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0)), '\0');
  output.resize(static_cast<size_t>(
      std::max<ssize_t>(pread(descriptor, output.data(), output.size(), 0), 0)));
  return output;
}

std::string_view read_input(std::span<char> buffer) {
  ssize_t count = 0;
  do {
    count = read(STDIN_FILENO, buffer.data(), buffer.size());
  } while (count < 0 && errno == EINTR);
  return {buffer.data(), count > 0 ? static_cast<size_t>(count) : 0};
}

bool has_input(std::chrono::milliseconds patience) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, static_cast<int>(patience.count())) != 0;
}

bool write_output(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

void survive_closed_output() { std::signal(SIGPIPE, SIG_IGN); }

void end_input_on_terminate() {
  std::signal(SIGTERM, [](int /*signal*/) {
    const int error = errno;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    alarm(2);
    errno = error;
  });
}

std::optional<size_t> terminal_width() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace ctxfold::platform
