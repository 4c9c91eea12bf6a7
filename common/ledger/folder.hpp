// The user's private folder for ledgers, and keeping it tidy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace clleak {

inline constexpr const char* ledger_extension = ".ledger";
// What a launcher leaves in the folder of another, if it runs inside that one's run.
inline constexpr const char* inner_report_extension = ".report";
inline constexpr const char* user_folder_prefix = "clleak-";
inline constexpr const char* run_folder_prefix = "run-";

// A process that dies with no launcher leaves its ledger for `clleak report`, and a killed launcher
// leaves its folder. This many stay. A folder counts as one, since half a run would mislead.
inline constexpr std::size_t most_stale_ledgers = 16;

std::string user_folder_name();
// How the name of a launcher's folder starts.
std::string run_folder_prefix_of(int launcher);
// The time keeps the name unique across exec, pid reuse and pid namespaces.
std::string run_file_name(int pid, std::int64_t started, const char* extension);

// Makes it if it is missing, and returns its absolute path. Throws std::system_error.
std::string make_user_folder();

// Leaves alone whatever a process or a launcher still has locked.
void remove_stale_ledgers(const std::string& user_folder);

}  // namespace clleak
