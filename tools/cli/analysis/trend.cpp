#include "tools/cli/analysis/trend.hpp"

#include <map>
#include <string>
#include <tuple>

namespace clleak {
namespace {

// A site has stopped leaking only once it has been quiet for longer than it leaked, because a
// pipeline's last stages run on for a while after its first. So leaks at calls 100 to 600 went on
// leaking in a run of 1,100 calls, and had stopped in a run of 1,101.
bool kept_leaking(const Creations& leaks) {
  return leaks.count >= 3 &&
         leaks.calls_in_run - leaks.last_call <= leaks.last_call - leaks.first_call;
}

}  // namespace

std::optional<LeakTrend> trend_of(std::span<const Part> parts) {
  std::map<std::size_t, std::map<std::string, Creations>> by_process_and_path;
  for (const Part& part : parts) {
    const std::string path = part.related.empty() ? "" : path_key(part.related.front().stack);
    for (const Creations& leaks : part.creations)
      by_process_and_path[leaks.process][path].add(leaks);
  }

  std::optional<LeakTrend> worst;
  for (const auto& [process, by_path] : by_process_and_path) {
    LeakTrend own;
    for (const auto& [path, leaks] : by_path) {
      own.creations.add(leaks);
      if (leaks.first_call != leaks.last_call) own.trend = Trend::bounded;
    }
    if (own.trend == Trend::bounded && kept_leaking(own.creations)) own.trend = Trend::kept_leaking;
    if (!worst || std::tie(own.trend, own.creations) > std::tie(worst->trend, worst->creations))
      worst = own;
  }
  return worst;
}

}  // namespace clleak
