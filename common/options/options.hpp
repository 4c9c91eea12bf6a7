// The settings of a run. option_table.hpp gives them their names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clleak {

inline constexpr int status_findings = 23;
inline constexpr int status_clleak_failed = 125;
inline constexpr int status_cannot_execute = 126;
inline constexpr int status_not_found = 127;

inline constexpr int max_num_callers = 256;
inline constexpr int most_in_flight = 1 << 25;  // that the layer follows on one queue

enum class FailOn { error, warning, note, never };
enum class Leaks { all, recurring };
enum class OnMisuse { forward, block, abort };
enum class Color { automatic, always, never };
enum class PythonLines { safe, all };
enum class JavaLines { safe, all, no };
// The memory checker that CTest takes clleak for.
enum class Dialect { none, cuda_sanitizer, valgrind };

inline constexpr int usual_num_callers = 24;

struct Options {
  std::string json;
  std::string html;
  std::string sarif;
  std::string log_file;
  std::vector<std::string> suppressions;
  std::string gen_suppressions;
  std::string baseline;
  std::vector<std::string> wrappers;
  std::vector<std::string> debug_dirs;
  std::string loader;
  bool preload = false;
  FailOn fail_on = FailOn::error;
  std::optional<int> error_exitcode;
  std::optional<Leaks> leaks;  // if it is not set, a saved report keeps its own
  std::optional<std::uint64_t> max_in_flight;
  std::optional<std::uint64_t> max_held_bytes;
  bool live_warnings = true;
  OnMisuse on_misuse = OnMisuse::forward;
  bool quarantine = false;
  bool heap = false;
  bool allow_unaudited = false;
  bool show_notes = false;
  bool verbose = false;
  int num_callers = usual_num_callers;
  PythonLines python_lines = PythonLines::safe;
  JavaLines java_lines = JavaLines::safe;
  bool debuginfod = false;
  std::uint64_t break_at = 0;  // no object has that serial
  bool pytest = false;
  Dialect dialect = Dialect::none;
  Color color = Color::automatic;
  bool quiet = false;
};

}  // namespace clleak
