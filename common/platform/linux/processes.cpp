#include "common/platform/processes.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "common/platform/clock.hpp"
#include "common/platform/files.hpp"
#include "common/platform/linux/other_processes.hpp"
#include "common/text/strings.hpp"

namespace clleak {

int this_process() { return ::getpid(); }

// A sandbox may forbid getrandom, so this starts from the 16 random bytes that the kernel gives
// each program. Their halves are glibc's stack canary and pointer guard; XOR betrays neither.
std::uint64_t new_random_id() {
  std::array<std::uint64_t, 2> secret{};
  if (const auto* bytes = std::bit_cast<const void*>(::getauxval(AT_RANDOM)))
    std::memcpy(secret.data(), bytes, sizeof secret);
  std::uint64_t id = secret[0] ^ secret[1];
  for (const std::int64_t part : {monotonic_nanoseconds(), std::int64_t{this_process()}})
    id = std::rotl((id + static_cast<std::uint64_t>(part)) * 0x9e3779b97f4a7c15, 29);
  return id;
}

unsigned this_user() { return ::geteuid(); }

// A sandbox may kill for uname.
std::string host_name() { return std::string(trimmed(read_file("/proc/sys/kernel/hostname"))); }

std::string this_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::vector<std::string> own_arguments(int count, char** words) {
  return {words + 1, words + count};
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void set_environment_variable(const char* name, const std::string& value) {
  ::setenv(name, value.c_str(), 1);
}

void unset_environment_variable(const char* name) { ::unsetenv(name); }

std::vector<std::string> whole_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    entries.emplace_back(*entry);
  return entries;
}

bool sets_variable(std::string_view entry, std::string_view name) {
  return entry.substr(0, entry.find('=')) == name;
}

std::vector<char*> exec_array(std::vector<std::string>& strings) {
  std::vector<char*> array;
  array.reserve(strings.size() + 1);
  for (std::string& string : strings) array.push_back(string.data());
  array.push_back(nullptr);
  return array;
}

std::string shell_quoted(const std::string& argument) {
  std::string text = "'";
  for (const char letter : argument)
    text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + '\'';
}

void ignore_output_signals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
}

}  // namespace clleak
