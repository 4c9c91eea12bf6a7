// Runs each seed's program in a process of its own, and prints what clleak must say of that
// process.
#include <sys/wait.h>
#include <unistd.h>
#ifdef _WIN32
#include <windows.h>
#endif

#include <cstdlib>
#include <iostream>
#include <span>
#include <string>

#include "program.hpp"

namespace {

constexpr const char* usage =
    "usage: clleak --on-misuse=block generated_program seeds=FIRST[-LAST] [fault=NAME|any] "
    "[threads]\n       generated_program faults\n"
    "Prints a line for each seed: SEED PID PEAK [KIND OBJECT FAULT]...\n";
// A program that hangs must not keep the later seeds from running.
constexpr unsigned most_seconds = 300;

void run_and_answer(unsigned seed, const generator::Choices& choices) {
  ::alarm(most_seconds);
  const auto [peak, fault] = generator::run_program(seed, choices);
  std::cout << seed << ' ' << ::getpid() << ' ' << peak;
  if (fault != nullptr) {
    for (const std::string_view finding : fault->findings)
      std::cout << ' ' << finding << ' ' << fault->name;
  }
  std::cout << std::endl;
}

#ifdef _WIN32
int run_in_child(char** argv, unsigned seed, const generator::Choices& choices) {
  std::string line = "generated_program seeds=" + std::to_string(seed) + " fault=" + choices.fault +
                     (choices.always_threads ? " threads" : "");
  STARTUPINFOA start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdOutput = ::GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = ::GetStdHandle(STD_ERROR_HANDLE);
  // While its handle stays open, no later seed gets its pid. For a console of its own, Wine would
  // start a desktop.
  PROCESS_INFORMATION child{};
  if (::CreateProcessA(argv[0], line.data(), nullptr, nullptr, TRUE, DETACHED_PROCESS, nullptr,
                       nullptr, &start, &child) == FALSE)
    return -1;
  DWORD status = 1;
  ::WaitForSingleObject(child.hProcess, INFINITE);
  ::GetExitCodeProcess(child.hProcess, &status);
  return static_cast<int>(status);
}
#else
int run_in_child(char** /*argv*/, unsigned seed, const generator::Choices& choices) {
  const pid_t child = ::fork();
  if (child == 0) {
    run_and_answer(seed, choices);
    std::exit(0);
  }
  int status = 0;
  return child > 0 && ::waitpid(child, &status, 0) == child ? status : -1;
}
#endif

}  // namespace

int main(int argc, char** argv) {
  generator::Choices choices;
  std::string seeds;
  for (const std::string word : std::span(argv + 1, argv + argc)) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word == "faults") {
      for (const generator::Fault& fault : generator::all_faults()) std::cout << fault.name << '\n';
      return 0;
    }
    if (word.starts_with("seeds=")) {
      seeds = value;
    } else if (word.starts_with("fault=")) {
      choices.fault = value;
    } else if (word == "threads") {
      choices.always_threads = true;
    } else {
      seeds.clear();
      break;
    }
  }
  if (seeds.empty()) {
    std::cerr << usage;
    return 2;
  }

  const unsigned first = std::stoul(seeds);
  const unsigned last = std::stoul(seeds.substr(seeds.find('-') + 1));
  int result = 0;
  for (unsigned seed = first; seed <= last; ++seed) {
    // A single seed stays in this process, for a debugger's sake.
    if (first == last) {
      run_and_answer(seed, choices);
    } else if (const int status = run_in_child(argv, seed, choices); status != 0) {
      std::cerr << "seed " << seed << " ended with wait status " << status << '\n';
      result = 3;
    }
  }
  return result;
}
