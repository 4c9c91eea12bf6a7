// Which ledgers and folders the user's running processes have.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace clleak {

std::vector<std::string> mapped_ledgers(int pid);
// Of all those processes.
std::vector<std::string> ledgers_in_use();
// Empty unless the process is a launcher.
std::string open_run_folder(int pid);

// For a layer that has started this process to make its report: when the run that it is part of
// began.
std::chrono::system_clock::time_point start_of_run(
    std::chrono::system_clock::time_point layer_started);

}  // namespace clleak
