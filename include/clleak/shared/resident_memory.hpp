#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "clleak/shared/load.hpp"
#include "clleak/shared/posix.hpp"

namespace clleak {

// `process` is a name in /proc. Zeros if it cannot be read.
inline ledger::Memory resident_memory(const std::string& process) {
  std::string pages = read_file("/proc/" + process + "/statm");
  char* rest = pages.data();
  const auto next = [&] {
    return std::strtoull(rest, &rest, 10) * static_cast<std::uint64_t>(::getpagesize());
  };
  next();  // the address space
  const std::uint64_t resident = next();
  const std::uint64_t shared = next();
  return {resident, resident - std::min(resident, shared)};
}

}  // namespace clleak
