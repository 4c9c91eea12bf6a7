// One executable holds many small programs, chosen by its first argument.
#pragma once

#include <map>
#include <string>
#include <vector>

std::map<std::string, void (*)()>& scenarios();

// The arguments after the scenario's name.
const std::vector<std::string>& arguments();
bool has_argument(const std::string& word);
// The value of the argument "key=N".
int number(const std::string& key, int otherwise);

// Ends the process with status 3 if it is false.
void expect(bool condition, const char* what);

// Prints a line, and returns once the test has answered with one or closed stdin.
void meet_test(const std::string& line);

#define SCENARIO(name)                                                      \
  static void name();                                                       \
  static const bool name##_added = scenarios().emplace(#name, name).second; \
  static void name()
