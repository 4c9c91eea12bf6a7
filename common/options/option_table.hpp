// The option table. It drives the command line, CLLEAK_OPTIONS, --help and the manual.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/options/options.hpp"

namespace clleak {

// The last stage at which an option can still have an effect.
enum class Applies {
  while_running,  // the layer acts on it
  to_ledgers,     // it decides what is found in a ledger
  to_reports,     // it also works on a saved report
};

struct OptionSpec {
  std::string_view name;
  std::string_view short_name;
  std::string_view value_name;  // empty for a switch
  std::string_view help;
  void (*parse)(const OptionSpec&, Options&, std::string_view);
  Applies applies = Applies::to_reports;

  [[nodiscard]] bool is_switch() const { return value_name.empty(); }
  // As the help shows it: "--json FILE", or "-q, --quiet".
  [[nodiscard]] std::string form() const;

  // Throws std::invalid_argument that says what the option takes.
  void set(Options& options, std::string_view value) const;
};

// Throws std::invalid_argument if this system cannot do what the option asks for.
void check_is_offered(std::string_view option);

std::span<const OptionSpec> option_table();

// By its long or short name. Null if there is none.
const OptionSpec* find_option(std::string_view name);

}  // namespace clleak
