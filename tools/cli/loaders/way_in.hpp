// How the layer gets into one program, whichever loader that has.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/options/options.hpp"
#include "common/platform/child_process.hpp"

namespace clleak {

struct Obstacle {
  std::string cause;  // the start of a sentence, in lower case
  std::string fix;    // a whole sentence
};

// The absolute paths of what came with this executable.
struct Installation {
  std::string layer;
  std::string stand_in_folder;
  std::string interposer;
};

// The loader that the doctor is to try.
struct LoaderToTry {
  std::string loader;      // a path, or a name for the system to look for
  std::string stand_in;    // the file through which to call it, or empty
  std::string why;         // it takes the stand-in, as the end of a sentence; or empty
  bool is_linked = false;  // the program names it, and does not just open it
};

class WayIn {
 public:
  WayIn() = default;
  WayIn(const WayIn&) = delete;
  WayIn& operator=(const WayIn&) = delete;
  virtual ~WayIn() = default;

  // Sets the variables that this system needs beyond the layer's own.
  virtual void apply_to(std::vector<std::string>& environment) const = 0;
  // What the stand-in needs in CLLEAK_OPTIONS. Each entry starts with a colon.
  [[nodiscard]] virtual std::string options_of_stand_in() const = 0;
  // To say before the program starts. It may be empty.
  [[nodiscard]] virtual std::string warning() const = 0;

  // The program's process, held back so that its pid is known before it starts.
  [[nodiscard]] virtual std::unique_ptr<Child> make_child(
      const std::vector<std::string>& command, std::vector<std::string> environment) const = 0;

  // Why the program's calls may never reach the layer, as far as its files tell.
  [[nodiscard]] virtual std::optional<Obstacle> obstacle() const = 0;
  // A loader that finds no platform starts no layer. Where no stand-in would have seen that, this
  // searches as the program did, and gives the error. Otherwise it is 0.
  [[nodiscard]] virtual std::int32_t error_of_unseen_search() const = 0;

  // From then on, the stand-in's options lead to that loader.
  virtual LoaderToTry choose_loader_to_try() = 0;
};

// `program` is a file, or empty. The result may keep files in `run_folder`, unless that is empty.
// Throws std::runtime_error if the program cannot be audited here, or not with these options.
std::unique_ptr<WayIn> plan_way_in(const std::string& program, const Installation& installation,
                                   const Options& options, const std::string& run_folder);

}  // namespace clleak
