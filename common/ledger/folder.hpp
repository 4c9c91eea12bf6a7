// The user's private folder for ledgers, and keeping it tidy.
#pragma once

#include <cstddef>
#include <string>

namespace clleak {

inline constexpr const char* ledger_extension = ".ledger";
inline constexpr const char* user_folder_prefix = "clleak-";
inline constexpr const char* run_folder_prefix = "run-";

// A process that dies with no wrapper leaves its ledger for `clleak report`. This many stay.
inline constexpr std::size_t most_stale_ledgers = 16;

std::string user_folder_name();

// Makes it if it is missing, and returns its absolute path. Throws std::system_error.
std::string make_user_folder();

// Leaves alone whatever a process or a wrapper still has locked.
void remove_stale_ledgers(const std::string& user_folder);

}  // namespace clleak
