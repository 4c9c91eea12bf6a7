#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "scenario.hpp"

namespace {
std::vector<std::string> given;
}

std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

const std::vector<std::string>& arguments() { return given; }

bool has_argument(const std::string& word) { return std::ranges::count(given, word) > 0; }

int number(const std::string& key, int otherwise) {
  for (const std::string& word : given) {
    if (word.starts_with(key + "=")) return std::stoi(word.substr(key.size() + 1));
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
  given.assign(argv + 2, argv + argc);
  scenarios().at(argv[1])();
}
