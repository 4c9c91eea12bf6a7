// How the launcher and the layers of one run find each other.
//
// Locks tell who is alive, whatever happens to pids. A process holds a lock on its
// ledger for as long as it maps it. The launcher holds one on the run's folder until it has read
// the ledgers; a process that ends after that reports for itself.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/platform/files.hpp"

namespace clleak {

inline constexpr const char* layers_variable = "OPENCL_LAYERS";

// A list of layers, and the copy of it that the launcher sets because ocl-icd cuts the original.
struct LayerVariable {
  const char* name;
  const char* whole_copy;
};
// The second is the only one that ocl-icd 2.2.14 reads.
inline constexpr std::array layer_variables = {
    LayerVariable{layers_variable, "CLLEAK_RUN_LAYERS"},
    LayerVariable{"OCL_ICD_LAYERS", "CLLEAK_RUN_ICD_LAYERS"}};

// Set by the launcher.
inline constexpr const char* run_folder_variable = "CLLEAK_RUN_FOLDER";
// Without it, the Khronos loader refuses the releases in destructors that run after its own.
inline constexpr const char* keep_loader_variable = "OCL_ICD_FORCE_LEGACY_TERMINATION";
// How many seccomp filters the launcher has. Any more are the program's own.
inline constexpr const char* filters_variable = "CLLEAK_LAUNCHERS_FILTERS";

// The end of a live warning.
inline std::string report_hint(int pid) { return "; see: clleak report " + std::to_string(pid); }

// What a process sends to the launcher.
struct Notice {
  enum class Topic : std::int32_t {
    new_file,
    no_ledger,
    warnings,
    // These come from the stand-in on Windows, and name a program or a library.
    missed_process,  // it could not get into a child
    missed_library,  // a driver was loaded past it; only a layer that started has seen those calls
    missed_calls,    // some calls have gone past both
  };

  Topic topic = Topic::warnings;
  std::int32_t pid = 0;
  std::int32_t error = 0;       // why it has no ledger
  std::array<char, 64> file{};  // the new one's name, so that the launcher will miss it if it goes
};

// The launcher's socket for notices. It is not a file in the run's folder, because a notice may
// have to say that the file system has failed.
std::string notice_socket_name(const std::string& run_folder);

// The last way to the launcher, for a process in a sandbox that hides both the folder and the
// socket. The one file that both are sure to see is the layer itself, and locks on a file cross all
// namespaces. The launcher locks one byte of it while it listens, and the process locks the next.
class Doorbell {
 public:
  Doorbell(const std::string& layer, const std::string& run_folder);

  // For the launcher, which must keep asking.
  void listen() const;
  bool has_rung();

  // For the process. Returns once the launcher has heard, or at once if none is listening.
  void ring() const;

 private:
  UniqueFd layer_;
  std::int64_t listening_byte_;
  bool has_rung_ = false;
};

// A process's side of the protocol.
class LauncherLink {
 public:
  LauncherLink();

  [[nodiscard]] bool exists() const { return !run_folder_.empty(); }
  [[nodiscard]] const std::string& run_folder() const { return run_folder_; }

  // Whether the launcher has yet to read its folder. It does not use malloc.
  [[nodiscard]] bool is_waiting() const;

  void tell_of_new_file(const std::string& path) const;
  void tell_of_miss(Notice::Topic topic, int pid, std::string_view name) const;
  // These return whether the launcher got the notice.
  bool tell_of_no_ledger(int error) const;
  bool tell_of_warnings() const;

 private:
  bool send(const Notice& notice) const;

  std::string run_folder_;
  std::string socket_name_;
  std::string layer_;
};

}  // namespace clleak
