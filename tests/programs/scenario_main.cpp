#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <iostream>

#include "scenario.hpp"

namespace {
std::vector<std::string> given_arguments;
// A bit for each argument that the scenario has asked about.
std::atomic<std::uint64_t> understood = 0;

void mark_understood(const std::string& word) {
  understood.fetch_or(std::uint64_t{1} << (&word - given_arguments.data()),
                      std::memory_order_relaxed);
}

}  // namespace

std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

const std::vector<std::string>& arguments() {
  understood = UINT64_MAX;
  return given_arguments;
}

bool has_argument(const std::string& word) {
  const auto found = std::ranges::find(given_arguments, word);
  if (found != given_arguments.end()) mark_understood(*found);
  return found != given_arguments.end();
}

int number(const std::string& key, int otherwise) {
  for (const std::string& word : given_arguments) {
    if (!word.starts_with(key + "=")) continue;
    mark_understood(word);
    return std::stoi(word.substr(key.size() + 1));
  }
  return otherwise;
}

void expect(bool condition, const char* what) {
  if (condition) return;
  std::cerr << "the scenario expected " << what << std::endl;
  ::_exit(3);
}

void meet_test(const std::string& line) {
  std::cout << line << std::endl;
  for (char letter = 0; ::read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n';) {
  }
}

int main(int argc, char** argv) {
  expect(argc > 1 && scenarios().contains(argv[1]), "the name of a scenario");
  given_arguments.assign(argv + 2, argv + argc);
  scenarios().at(argv[1])();
  // With a misspelt argument, a test would run the default case and pass.
  for (std::size_t i = 0; i < given_arguments.size(); ++i)
    expect(given_arguments[i].empty() || (understood >> i & 1U) != 0,
           ("no argument " + given_arguments[i]).c_str());
}
