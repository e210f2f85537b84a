#include "platform/process.h"

#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "ctxfold/ctxfold.h"
#include "platform/folders.h"
#include "platform/windows/handle.h"

namespace ctxfold::platform {
namespace {

namespace fs = std::filesystem;

constexpr DWORD kLongestPath = 32768;

// Unlike Windows' own search, this never looks in the current folder, which may be a stranger's.
std::optional<fs::path> find_program(std::string_view name) {
  std::istringstream folders(environment("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ';');) {
    std::erase(folder, '"');
    for (const char* ending : {".exe", ".cmd", ".bat"}) {
      const fs::path file = (fs::path(folder) / name).concat(ending);
      std::error_code error;
      if (file.is_absolute() && fs::is_regular_file(file, error)) return file;
    }
  }
  return std::nullopt;
}

// As the C runtime splits a command line: backslashes are doubled only in front of a quote.
std::string quote(std::string_view word) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

// npm's commands are batch files, which only cmd.exe runs. Within quotes it still acts on a few
// characters, and has no way to escape them.
std::string command_line(const fs::path& program, const std::vector<std::string>& command) {
  const bool is_batch = program.extension() != ".exe";
  std::string line;
  for (size_t i = 0; i < command.size(); ++i) {
    const std::string word = i == 0 ? program.string() : command[i];
    if (is_batch && word.find_first_of("\"%\r\n") != std::string::npos)
      throw Error("cannot run " + command[0] + " with a quote, % or line break in " + word);
    line += (i == 0 ? "" : " ") + quote(word);
  }
  if (!is_batch) return line;
  const fs::path shell = fs::path(environment("SystemRoot").value_or("C:\\Windows")) / "System32";
  return quote((shell / "cmd.exe").string()) + " /d /v:off /s /c \"" + line + '"';
}

// Returns the running process.
HANDLE start_program(const std::vector<std::string>& command, STARTUPINFOW startup) {
  const std::optional<fs::path> program = find_program(command[0]);
  if (!program) throw Error("cannot run " + command[0] + ": it is not on the PATH");
  std::wstring line = fs::path(command_line(*program, command)).native();
  startup.cb = sizeof(STARTUPINFOW);
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                      &child))
    throw Error("cannot run " + command[0] + ": " + last_error().message());
  const Handle thread(child.hThread);
  return child.hProcess;
}

void await_success(const Handle& process, const std::string& name) {
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(process.get(), &status);
  if (status != 0) throw Error(name + " failed; its own messages are above");
}

}  // namespace

// utf8.manifest has already made the arguments, the environment and fopen() UTF-8.
void prepare_process() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // The console belongs to the shell, which gets its own code page back.
  static const UINT before = GetConsoleOutputCP();
  if (before == 0 || !SetConsoleOutputCP(CP_UTF8)) return;
  std::atexit([] {
    std::fflush(nullptr);
    SetConsoleOutputCP(before);
  });
}

int64_t process_id() { return GetCurrentProcessId(); }

fs::path own_executable() {
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return real_path(path);
}

bool is_on_path(std::string_view program) { return find_program(program).has_value(); }

void run_program(std::vector<std::string> command) {
  await_success(Handle(start_program(command, {})), command[0]);
}

void become_program(std::vector<std::string> command) { run_program(std::move(command)); }

std::string output_of(std::vector<std::string> command) {
  SECURITY_ATTRIBUTES inherited{.nLength = sizeof(SECURITY_ATTRIBUTES), .bInheritHandle = TRUE};
  HANDLE ends[2] = {};
  if (!CreatePipe(&ends[0], &ends[1], &inherited, 0))
    throw Error("cannot run " + command[0] + ": " + last_error().message());
  const Handle reading(ends[0]);
  std::optional<Handle> writing(std::in_place, ends[1]);
  const Handle process(start_program(command, {.dwFlags = STARTF_USESTDHANDLES,
                                               .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                                               .hStdOutput = writing->get(),
                                               .hStdError = GetStdHandle(STD_ERROR_HANDLE)}));
  writing.reset();  // or the pipe would never end
  std::string output;
  char buffer[4096];
  for (DWORD count = 0; ReadFile(reading.get(), buffer, sizeof buffer, &count, nullptr);)
    output.append(buffer, count);
  await_success(process, command[0]);
  return output;
}

std::string_view read_input(std::span<char> buffer) {
  DWORD count = 0;
  ReadFile(GetStdHandle(STD_INPUT_HANDLE), buffer.data(), buffer.size(), &count, nullptr);
  return {buffer.data(), count};
}

// An anonymous pipe cannot be waited for without reading from it.
bool has_input(std::chrono::milliseconds /*patience*/) {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (GetFileType(input) == FILE_TYPE_DISK) return true;
  DWORD waiting = 0;
  if (PeekNamedPipe(input, nullptr, 0, nullptr, &waiting, nullptr)) return waiting > 0;
  return GetLastError() == ERROR_BROKEN_PIPE;
}

bool write_output(std::string_view bytes) {
  return write_all(GetStdHandle(STD_OUTPUT_HANDLE), bytes);
}

// Windows has no signal for that: the write just fails.
void survive_closed_output() {}

// Windows ends a process without asking it.
void end_input_on_terminate() {}

std::optional<size_t> terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &screen)) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

bool errors_go_to_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;
}

}  // namespace ctxfold::platform
