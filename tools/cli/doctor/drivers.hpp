// A loader skips a bad driver without a word.
#pragma once

#include <cstdint>
#include <string>

namespace clleak {

using GetPlatforms = std::int32_t (*)(std::uint32_t, void*, std::uint32_t*);

struct Driver {
  std::string listed_in;  // its .icd file, or on Windows its own path
  std::string fault;      // empty if it loads and offers a platform
};

// It does what a loader does with a driver, so call it only in a child process.
std::string fault_of(const std::string& driver);

}  // namespace clleak
