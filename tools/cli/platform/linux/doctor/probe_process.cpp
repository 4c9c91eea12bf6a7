#include "common/platform/linux/trials.hpp"
#include "tools/cli/doctor/examination.hpp"

namespace clleak {

TrialResult run_probe(std::vector<std::string> environment, const Subject& subject,
                      unsigned seconds_allowed) {
  return try_in_child(std::move(environment), seconds_allowed,
                      [&](int output) { probe(output, subject); });
}

bool serve_as_probe(const std::vector<std::string>& /*arguments*/) { return false; }

}  // namespace clleak
