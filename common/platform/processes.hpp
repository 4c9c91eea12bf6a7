// This process and others: identity, arguments and environment.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clleak {

int this_process();
// A number that no other process is likely to get, on any machine, even if it is forked from this
// one. Each call gives another.
std::uint64_t new_random_id();
unsigned this_user();
std::string host_name();
std::string this_executable();
// It takes those of main, and leaves out the program's name.
std::vector<std::string> own_arguments(int count, char** words);

// Nothing unless the word is a number.
std::optional<int> as_pid(const std::string& word);
// The arguments, each ended by a null. `process` is a pid, or "self". Of another process, Windows
// tells only the program.
std::string command_line_of(const std::string& process);
// As the user would have to type it, if it has characters that mean something to a shell.
std::string shell_quoted(const std::string& argument);

// Empty if the variable is not set.
std::string environment_variable(const char* name);
void set_environment_variable(const char* name, const std::string& value);
void unset_environment_variable(const char* name);
// These two give copies of the environment's "name=value" entries.
std::vector<std::string> whole_environment();
std::vector<std::string> environment_without(std::initializer_list<std::string_view> names);
// Whether such an entry is for that name.
bool sets_variable(std::string_view entry, std::string_view name);

// From now on, a write to a closed pipe or past a size limit fails without ending the process.
void ignore_output_signals();

}  // namespace clleak
