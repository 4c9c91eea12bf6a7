// Starts other processes, and asks about them.
#pragma once

#include <string>
#include <vector>

#include "common/platform/windows/win32.hpp"

namespace clleak {

struct SuspendedProcess {
  UniqueFd process;  // empty if it could not be made, and then errno is set
  UniqueFd thread;
  int pid = 0;
};

// It inherits all that this process has been given. `program` is its file.
SuspendedProcess make_suspended(const std::string& program, std::wstring command_line,
                                std::vector<std::string> environment);

// Empty if there is no such process, or if it is not this user's to ask.
UniqueFd open_to_ask(int pid);
// The path of its executable, or an empty string.
std::string program_of(HANDLE process);

}  // namespace clleak
