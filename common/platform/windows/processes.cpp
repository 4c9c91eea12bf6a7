#include "common/platform/processes.hpp"

#include <cstring>
#include <cwchar>
#include <memory>

#include "common/platform/windows/command_line.hpp"
#include "common/platform/windows/starting.hpp"
#include "common/platform/windows/win32.hpp"

extern "C" BOOLEAN WINAPI fill_with_random_bytes(void*, ULONG) __asm__("SystemFunction036");

namespace clleak {

int this_process() { return static_cast<int>(::GetCurrentProcessId()); }

std::uint64_t new_random_id() {
  std::uint64_t id = 0;
  fill_with_random_bytes(&id, sizeof id);
  return id;
}

std::string host_name() {
  return text_from([](wchar_t* text, DWORD size) {
    const bool has_name = ::GetComputerNameExW(ComputerNameDnsHostname, text, &size) != FALSE;
    return has_name ? size : 0;
  });
}

std::string this_executable() { return program_of(::GetCurrentProcess()); }

// Those of main have lost whatever the system's code page cannot spell.
std::vector<std::string> own_arguments(int /*count*/, char** /*words*/) {
  std::vector<std::string> arguments;
  for (CommandWord& word : split_command_line(::GetCommandLineW()))
    arguments.push_back(std::move(word.text));
  if (!arguments.empty()) arguments.erase(arguments.begin());
  return arguments;
}

std::string command_line_of(const std::string& process) {
  if (process != "self")
    return program_of(handle_of(open_to_ask(as_pid(process).value_or(0)))) + '\0';
  std::string arguments;
  for (const CommandWord& word : split_command_line(::GetCommandLineW()))
    arguments += (arguments.empty() ? with_slashes(word.text) : word.text) + '\0';
  return arguments;
}

// Each C runtime in a process has a copy of the environment, so these go to the system's own.
std::string environment_variable(const char* name) {
  return text_from([&](wchar_t* text, DWORD size) {
    return ::GetEnvironmentVariableW(wide(name).c_str(), text, size);
  });
}

void set_environment_variable(const char* name, const std::string& value) {
  ::SetEnvironmentVariableW(wide(name).c_str(), wide(value).c_str());
}

void unset_environment_variable(const char* name) {
  ::SetEnvironmentVariableW(wide(name).c_str(), nullptr);
}

std::vector<std::string> whole_environment() {
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> block(
      ::GetEnvironmentStringsW(), ::FreeEnvironmentStringsW);
  std::vector<std::string> entries;
  for (const wchar_t* entry = block.get(); entry != nullptr && *entry != 0;
       entry += std::wcslen(entry) + 1)
    entries.push_back(narrow(entry));
  return entries;
}

bool sets_variable(std::string_view entry, std::string_view name) {
  return entry.find('=') == name.size() && ::_strnicmp(entry.data(), name.data(), name.size()) == 0;
}

// Such a write only fails here.
void ignore_output_signals() {}

}  // namespace clleak
