#include "common/platform/windows/starting.hpp"

#include <algorithm>
#include <cstring>

namespace clleak {

SuspendedProcess make_suspended(const std::string& program, std::wstring command_line,
                                std::vector<std::string> environment) {
  // Windows wants them in the order of their names in capitals.
  const auto name_of = [](const std::string& entry) {
    std::string name = entry.substr(0, entry.find('=', 1));
    return std::string(::_strupr(name.data()));
  };
  std::ranges::stable_sort(environment, {}, name_of);
  std::wstring block;
  for (const std::string& entry : environment) block += wide(entry) + L'\0';
  block += L'\0';

  STARTUPINFOW start{};
  ::GetStartupInfoW(&start);
  start.lpReserved = start.lpTitle = nullptr;
  // If this process has no console, Windows would open a window for the child.
  const DWORD console = ::GetConsoleCP() == 0 ? DETACHED_PROCESS : 0;
  // With no console, only this gives the child our three streams.
  if (console != 0) {
    start.dwFlags |= STARTF_USESTDHANDLES;
    start.hStdInput = ::GetStdHandle(STD_INPUT_HANDLE);
    start.hStdOutput = ::GetStdHandle(STD_OUTPUT_HANDLE);
    start.hStdError = ::GetStdHandle(STD_ERROR_HANDLE);
    for (HANDLE stream : {start.hStdInput, start.hStdOutput, start.hStdError})
      ::SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  PROCESS_INFORMATION made{};
  if (!succeeded(::CreateProcessW(native_path(program).c_str(), command_line.data(), nullptr,
                                  nullptr, TRUE,
                                  CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | console,
                                  block.data(), nullptr, &start, &made)))
    return {};
  return {owning(made.hProcess), owning(made.hThread), static_cast<int>(made.dwProcessId)};
}

UniqueFd open_to_ask(int pid) {
  return owning(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(pid)));
}

std::string program_of(HANDLE process) {
  return with_slashes(text_from([&](wchar_t* text, DWORD size) -> DWORD {
    DWORD length = size;
    if (::QueryFullProcessImageNameW(process, 0, text, &length) != FALSE) return length;
    return ::GetLastError() == ERROR_INSUFFICIENT_BUFFER ? size : 0;
  }));
}

}  // namespace clleak
