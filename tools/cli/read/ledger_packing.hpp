// A run may start thousands of processes, whose ledgers are nearly all zeros. So the launcher
// compresses those of the ended ones. A packed ledger keeps its name, and reads as before.
#pragma once

#include <optional>
#include <string>

#include "common/platform/files.hpp"

namespace clleak {

// It leaves the file as it is if anything fails, or if it is so large that packing it would keep
// the launcher from passing signals on.
void pack_ledger(const std::string& path);

// The ledger's content, or nothing if the file is not packed. It is empty if the file is damaged.
std::optional<std::string> unpack_ledger(const UniqueFd& file);

}  // namespace clleak
