#include "common/platform/linux/ancestors.hpp"

#include <unistd.h>

#include <cstdlib>

#include "common/platform/clock.hpp"
#include "common/platform/files.hpp"
#include "common/text/strings.hpp"

namespace clleak {

std::vector<Ancestor> ancestors_of_this_process() {
  using namespace std::chrono;
  const auto boot = system_clock::now() - nanoseconds(this_system::nanoseconds_on(CLOCK_BOOTTIME));
  const nanoseconds tick = nanoseconds(seconds(1)) / ::sysconf(_SC_CLK_TCK);

  std::vector<Ancestor> ancestors;
  for (std::string folder = "/proc/self";;) {
    // The fields that follow the name, which can have spaces.
    const std::string stat = read_file(folder + "/stat");
    const std::vector<std::string> fields =
        split(trimmed(std::string_view(stat).substr(stat.rfind(')') + 1)), ' ');
    constexpr std::size_t parent = 1;
    constexpr std::size_t start = 19;
    // Some sandboxes give 0 for every start.
    if (fields.size() <= start || fields[start] == "0") return ancestors;
    if (folder != "/proc/self") {
      ancestors.push_back({boot + (std::strtoll(fields[start].c_str(), nullptr, 10) + 1) * tick,
                           read_file(folder + "/maps"), '\0' + read_file(folder + "/environ")});
    }
    folder = "/proc/" + fields[parent];
  }
}

}  // namespace clleak
