// The ways in which a Windows process starts others.
#include <windows.h>

#include "session.hpp"

namespace {

// What follows the scenario's name, as it was typed.
std::wstring rest_of_line(const std::wstring& scenario) {
  arguments();
  const std::wstring line = ::GetCommandLineW();
  return line.substr(line.find(scenario) + scenario.size() + 1);
}

HANDLE start_child(std::wstring line, wchar_t* environment = nullptr) {
  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = ::GetStdHandle(STD_INPUT_HANDLE);
  start.hStdOutput = ::GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = ::GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child{};
  expect(::CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE,
                          CREATE_UNICODE_ENVIRONMENT | DETACHED_PROCESS, environment, nullptr,
                          &start, &child) != 0,
         "the child to start");
  return child.hProcess;
}

void wait_for(HANDLE child) { ::WaitForSingleObject(child, INFINITE); }

}  // namespace

// As a script does, which has no OpenCL of its own and drops its child's status.
SCENARIO(run_and_succeed) { wait_for(start_child(rest_of_line(L"run_and_succeed"))); }

SCENARIO(spawn) {
  const Session session;
  wait_for(start_child(rest_of_line(L"spawn")));
}

// The child is told only where its driver is.
SCENARIO(run_in_new_environment) {
  std::wstring block = L"OCL_ICD_VENDORS=" + std::wstring(::_wgetenv(L"OCL_ICD_VENDORS")) + L'\0';
  wait_for(start_child(rest_of_line(L"run_in_new_environment"), block.data()));
}

SCENARIO(start_and_leave) {
  const Session session;
  start_child(rest_of_line(L"start_and_leave"));
}

// The child cannot load what this process could, as a sandboxed one could not.
SCENARIO(spawn_out_of_reach) {
  const Session session;
  std::wstring stand_in(MAX_PATH, L'\0');
  stand_in.resize(
      ::GetModuleFileNameW(::GetModuleHandleW(L"" STAND_IN_NAME), stand_in.data(), MAX_PATH));
  expect(::MoveFileW(stand_in.c_str(), (stand_in + L".away").c_str()) != 0, "to hide the stand-in");
  wait_for(start_child(rest_of_line(L"spawn_out_of_reach")));
}
