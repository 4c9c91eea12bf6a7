#include "tests/support/subprocess.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "common/platform/signals.hpp"
#include "common/platform/windows/command_line.hpp"
#include "common/platform/windows/win32.hpp"

namespace test {
namespace {

using clleak::handle_of;
using clleak::owning;
using clleak::UniqueFd;

// Nothing else stops a test that hangs.
constexpr DWORD most_milliseconds = 300'000;

std::pair<UniqueFd, UniqueFd> make_pipe() {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (!clleak::succeeded(::CreatePipe(&reading, &writing, nullptr, 1 << 16)))
    clleak::throw_system_error("pipe");
  return {owning(reading), owning(writing)};
}

// Several processes may write to it at once.
UniqueFd make_file_to_append_to() {
  const std::string path =
      clleak::temporary_folder() + "stderr-" + std::to_string(clleak::new_random_id());
  return owning(::CreateFileW(clleak::native_path(path).c_str(), GENERIC_READ | FILE_APPEND_DATA,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, nullptr));
}

// Windows has no env, so the variables of "env NAME=VALUE... COMMAND" go to the whole command.
void take_variables(Words& command, Environment& environment) {
  for (auto word = command.begin();
       (word = std::find(word, command.end(), "env")) != command.end();) {
    word = command.erase(word);
    for (; word->find('=') != std::string::npos; word = command.erase(word))
      environment[word->substr(0, word->find('='))] = word->substr(word->find('=') + 1);
  }
}

std::wstring block_with(const Environment& changes) {
  Words entries = clleak::whole_environment();
  for (const auto& change : changes) {
    std::erase_if(entries, [&](const std::string& entry) {
      return clleak::sets_variable(entry, change.first);
    });
    entries.push_back(change.first + "=" + change.second);
  }
  std::wstring block;
  for (const std::string& entry : entries) block += clleak::wide(entry) + L'\0';
  return block;
}

// The C runtime puts a carriage return before each newline of a program's.
std::string read_rest(const UniqueFd& file) {
  std::string text;
  std::array<char, 4096> block{};
  for (std::int64_t got = 0; (got = clleak::read_some(file, block)) > 0;)
    text.append(block.data(), static_cast<std::size_t>(got));
  for (std::size_t at = 0; (at = text.find("\r\n", at)) != std::string::npos;) text.erase(at, 1);
  return text;
}

}  // namespace

Subprocess::Subprocess(Words command, const Environment& environment, const std::string& folder,
                       const std::string& terminal)
    : job_(owning(::CreateJobObjectW(nullptr, nullptr))), err_(make_file_to_append_to()) {
  Environment variables = environment;
  take_variables(command, variables);
  auto [childs_in, in] = make_pipe();
  auto [out, childs_out] = make_pipe();
  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = handle_of(childs_in);
  start.hStdOutput = handle_of(childs_out);
  start.hStdError = handle_of(std::erase(command, "2>&1") > 0 ? childs_out : err_);
  for (HANDLE stream : {start.hStdInput, start.hStdOutput, start.hStdError})
    ::SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  const DWORD console = terminal.empty() ? DETACHED_PROCESS : CREATE_NO_WINDOW;
  PROCESS_INFORMATION made{};
  if (!clleak::succeeded(::CreateProcessW(
          nullptr, clleak::command_line_for(command).data(), nullptr, nullptr, TRUE,
          CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | console, block_with(variables).data(),
          clleak::native_path(folder).c_str(), &start, &made)))
    clleak::throw_system_error("the test could not run " + command.front());
  ::SetHandleInformation(start.hStdError, HANDLE_FLAG_INHERIT, 0);
  process_ = owning(made.hProcess);
  pid_ = static_cast<int>(made.dwProcessId);
  in_ = std::move(in);
  out_ = std::move(out);
  ::AssignProcessToJobObject(handle_of(job_), made.hProcess);
  ::ResumeThread(handle_of(owning(made.hThread)));

  const auto end_all = [](void* job, BOOLEAN has_timed_out) {
    if (has_timed_out != FALSE) ::TerminateJobObject(job, EXIT_FAILURE);
  };
  ::RegisterWaitForSingleObject(&watchdog_, made.hProcess, end_all, handle_of(job_),
                                most_milliseconds, WT_EXECUTEONLYONCE);
}

Subprocess::~Subprocess() {
  ::TerminateJobObject(handle_of(job_), EXIT_FAILURE);
  wait();
  ::UnregisterWaitEx(watchdog_, INVALID_HANDLE_VALUE);  // NOLINT(performance-no-int-to-ptr)
}

void Subprocess::write(const std::string& text) const { clleak::write_all(in_.get(), text); }

std::string Subprocess::read_line() const {
  std::string line;
  for (char letter = 0; clleak::read_some(out_, {&letter, 1}) == 1 && letter != '\n';)
    line += letter;
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

int Subprocess::wait() {
  DWORD code = 0;
  ::WaitForSingleObject(handle_of(process_), INFINITE);
  ::GetExitCodeProcess(handle_of(process_), &code);
  const std::optional<clleak::Exception> exception = clleak::exception_with_code(code);
  return status_ =
             exception ? clleak::status_after_signal(exception->signal) : static_cast<int>(code);
}

Result Subprocess::finish() {
  in_.reset();
  Result result;
  result.out = read_rest(out_);
  result.status = wait();
  ::SetFilePointerEx(handle_of(err_), {}, nullptr, FILE_BEGIN);
  result.err = read_rest(err_);
  return result;
}

}  // namespace test
