// Finding and removing ledgers.
#pragma once

#include <string>
#include <vector>

namespace clleak {

// These two are sorted by name, and empty if the folder cannot be listed.
std::vector<std::string> ledgers_in(const std::string& folder);
std::vector<std::string> inner_reports_in(const std::string& folder);

// In the user's folder, and in the folder of each run there.
std::vector<std::string> all_ledgers_of_user();

// Empty unless the pid is a launcher's, or was that of one which has left its folder.
std::vector<std::string> run_folders_of(int pid);

// The ledger of a running process, those of a launcher's run, or those that a process has left.
std::vector<std::string> ledgers_of_process(int pid);

// Likewise, but it throws std::runtime_error if there is none.
std::vector<std::string> required_ledgers_of(int pid);

bool has_mapped(int pid, const std::string& ledger);

// The pid in a ledger's name, or 0.
int pid_of_ledger(const std::string& path);

// Removes a reported ledger or inner report, unless someone has moved it out of clleak's folder.
void discard_ledger(const std::string& path);

}  // namespace clleak
