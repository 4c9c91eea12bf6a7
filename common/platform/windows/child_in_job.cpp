#include "common/platform/windows/child_in_job.hpp"

#include <array>
#include <atomic>
#include <filesystem>

#include "common/platform/interruption.hpp"
#include "common/platform/processes.hpp"
#include "common/platform/signals.hpp"
#include "common/platform/windows/command_line.hpp"
#include "common/text/module_names.hpp"

namespace clleak {
namespace {

// A mailslot is nothing that can be waited for.
constexpr DWORD milliseconds_between_rounds = 20;

std::atomic<int> interruptions = 0;
std::atomic<const std::string*> last_words = nullptr;
std::atomic<bool> is_waiting_to_stop = false;

// The console tells each of its processes, so there is nothing to pass on.
BOOL WINAPI on_console_event(DWORD event) {
  ++interruptions;
  if (const std::string* message = last_words) {
    is_waiting_to_stop = true;
    ::Sleep(1000);
    write_all(standard_error, *message);
    die_of_interrupt();
  }
  // When the console closes, this process ends as soon as this returns, or some seconds later.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

// Otherwise a pipe that the program closes would stay open at the other end.
void let_go_of_stdin_and_stdout() {
  for (const DWORD stream : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE}) {
    HANDLE handle = ::GetStdHandle(stream);
    if (::GetFileType(handle) != FILE_TYPE_PIPE || handle == handle_of(standard_error)) continue;
    ::CloseHandle(handle);
    ::SetStdHandle(stream, nullptr);
  }
}

// Windows starts the first for each new console, and Wine the second for the first window.
bool serves_the_system(const std::string& program) {
  return is_windows_name(program, "", "/system32/conhost.exe") ||
         is_windows_name(program, "", "/system32/explorer.exe");
}

bool is_batch_file(const std::string& path) {
  return is_windows_name(path, "", ".bat") || is_windows_name(path, "", ".cmd");
}

// cmd.exe runs a batch file, and would take a forward slash in its name for the start of a switch.
std::wstring command_line_to_run(const std::string& program,
                                 const std::vector<std::string>& command) {
  std::wstring line = command_line_for(command);
  if (!is_batch_file(program)) return line;
  const std::vector<CommandWord> words = split_command_line(line);
  return L'"' + native_path(program) + L'"' +
         (words.size() > 1 ? L' ' + line.substr(words[1].start) : L"");
}

}  // namespace

// As cmd.exe looks for it.
std::string find_program(const std::string& command) {
  std::vector<std::string> folders = {""};
  if (command.find_first_of("/\\:") == std::string::npos) {
    for (std::string& folder : split(environment_variable("PATH"), ';')) {
      std::erase(folder, '"');
      folders.push_back(std::move(folder));
    }
  }
  const bool has_extension = std::filesystem::path(command).has_extension();
  for (const std::string& folder : folders) {
    for (const std::string extension : {has_extension ? "" : ".com", ".exe", ".bat", ".cmd", ""}) {
      const std::filesystem::path path = std::filesystem::path(folder) / (command + extension);
      std::error_code ignored;
      // In PATH, a file with no extension is most likely a script for another shell.
      if ((folder.empty() || has_extension || !extension.empty()) &&
          std::filesystem::is_regular_file(path, ignored))
        return std::filesystem::absolute(path, ignored).generic_string();
    }
  }
  return {};
}

ChildInJob::ChildInJob(const std::vector<std::string>& command,
                       std::vector<std::string> environment)
    : job_(owning(::CreateJobObjectW(nullptr, nullptr))) {
  if (!job_) throw_system_error("cannot make a job for the program");
  // If the launcher is killed, so is the program.
  set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  const std::string program = find_program(command.front());
  errno = file_exists(command.front()) ? EACCES : ENOENT;
  if (!program.empty())
    child_ = make_suspended(program, command_line_to_run(program, command), std::move(environment));
  error_ = child_.process ? 0 : errno;
  if (child_.process &&
      !succeeded(::AssignProcessToJobObject(handle_of(job_), handle_of(child_.process)))) {
    ::TerminateProcess(handle_of(child_.process), EXIT_FAILURE);
    throw_system_error("cannot put the program in a job");
  }
}

// A program that asks to start a child outside its job would otherwise fail to.
void ChildInJob::set_limits(DWORD flags) const {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  ::SetInformationJobObject(handle_of(job_), JobObjectExtendedLimitInformation, &limits,
                            sizeof limits);
}

int ChildInJob::start() {
  if (error_ != 0) return error_;
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
  ::ResumeThread(handle_of(child_.thread));
  return 0;
}

ChildExit ChildInJob::wait(int /*input*/, const std::function<void()>& serve) {
  let_go_of_stdin_and_stdout();
  while (::WaitForSingleObject(handle_of(child_.process), milliseconds_between_rounds) ==
         WAIT_TIMEOUT)
    serve();
  serve();
  set_limits(0);
  DWORD code = 0;
  ::GetExitCodeProcess(handle_of(child_.process), &code);
  const std::optional<Exception> exception = exception_with_code(code);
  return {static_cast<int>(code), exception ? std::optional(exception->signal) : std::nullopt};
}

std::vector<int> ChildInJob::survivors() const {
  struct List {
    DWORD in_all;
    DWORD count;
    std::array<ULONG_PTR, 1024> pids;
  } list{};
  ::QueryInformationJobObject(handle_of(job_), JobObjectBasicProcessIdList, &list, sizeof list,
                              nullptr);
  std::vector<int> pids;
  for (const ULONG_PTR number : std::span(list.pids).first(list.count)) {
    const int pid = static_cast<int>(number);
    if (pid != child_.pid && !serves_the_system(program_of(handle_of(open_to_ask(pid)))))
      pids.push_back(pid);
  }
  return pids;
}

std::vector<int> ChildInJob::wait_for_descendants(int /*input*/, const std::function<void()>& serve,
                                                  std::chrono::milliseconds longest) {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  for (const int before = interruptions;; serve()) {
    std::vector<int> left = survivors();
    if (left.empty() || interruptions != before || std::chrono::steady_clock::now() >= deadline)
      return left;
    ::Sleep(milliseconds_between_rounds);
  }
}

bool ChildInJob::was_interrupted() const { return interruptions > 0; }

void ChildInJob::allow_interruption(std::string message) const {
  last_words = new std::string(std::move(message));  // an event may come after the destructors
}

bool is_being_interrupted() { return is_waiting_to_stop; }

void die_of_interrupt() { ::ExitProcess(ctrl_c_code); }

}  // namespace clleak
