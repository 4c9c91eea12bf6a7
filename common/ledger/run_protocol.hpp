// How the wrapper and the layers of one run find each other.
//
// Locks tell who is alive, whatever happens to pids. A process holds an exclusive flock on its
// ledger for as long as it maps it. The wrapper holds one on the run's folder until it has read the
// ledgers; a process that ends after that reports for itself.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace clleak {

inline constexpr const char* layers_variable = "OPENCL_LAYERS";

// A list of layers, and the copy of it that the wrapper sets because ocl-icd cuts the original.
struct LayerVariable {
  const char* name;
  const char* whole_copy;
};
// The second is the only one that ocl-icd 2.2.14 reads.
inline constexpr std::array layer_variables = {
    LayerVariable{layers_variable, "CLLEAK_RUN_LAYERS"},
    LayerVariable{"OCL_ICD_LAYERS", "CLLEAK_RUN_ICD_LAYERS"}};

// Set by the wrapper.
inline constexpr const char* run_folder_variable = "CLLEAK_RUN_FOLDER";

// What a layer sends to the wrapper.
struct Notice {
  std::int32_t pid;
  std::int32_t ledger_error;  // why it has no ledger; 0 says that its ledger has new warnings
};

// The end of a live warning.
inline std::string report_hint(int pid) { return "; see: clleak report " + std::to_string(pid); }

// The wrapper's socket for notices. It is not a file in the run's folder, because a notice may have
// to say that the file system has failed.
inline std::string notice_socket_name(const std::string& run_folder) {
  return "clleak/" + run_folder.substr(run_folder.rfind('/') + 1);
}

}  // namespace clleak
