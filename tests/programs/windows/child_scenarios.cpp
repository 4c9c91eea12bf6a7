// The ways in which a Windows process starts others.
#include <windows.h>

#include "session.hpp"

namespace {

// What follows the scenario's name, as it was typed.
std::wstring rest_of_line(const std::wstring& scenario) {
  const std::wstring line = ::GetCommandLineW();
  return line.substr(line.find(scenario) + scenario.size() + 1);
}

void run_child(std::wstring line, wchar_t* environment = nullptr) {
  STARTUPINFOW start{};
  start.cb = sizeof start;
  PROCESS_INFORMATION child{};
  expect(::CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                          environment, nullptr, &start, &child) != 0,
         "the child to start");
  ::WaitForSingleObject(child.hProcess, INFINITE);
}

}  // namespace

// As a script does, which has no OpenCL of its own and drops its child's status.
SCENARIO(run_and_succeed) {
  arguments();
  run_child(rest_of_line(L"run_and_succeed"));
}

SCENARIO(spawn) {
  arguments();
  const Session session;
  run_child(rest_of_line(L"spawn"));
}
