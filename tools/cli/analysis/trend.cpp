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

// Whether a path made each of a fixed set of kernels once, as a cache does at first use. A real
// table may list a few kernels twice. Names that are numbered without end are generated ones.
bool is_table_of_kernels(const Creations& leaks) {
  constexpr std::size_t most_numbered = 16;
  std::map<std::string, std::size_t> by_name;
  std::map<std::string, std::size_t> by_stem;
  for (const std::string& name : leaks.kernels) {
    const std::size_t digit = name.find_first_of("0123456789");
    if (++by_name[name] > 2 || ++by_stem[name.substr(0, digit)] > most_numbered) return false;
  }
  return leaks.kernels.size() == leaks.count && 2 * leaks.count < 3 * by_name.size();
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
      if (leaks.first_call != leaks.last_call && !is_table_of_kernels(leaks))
        own.trend = Trend::bounded;
    }
    if (own.trend == Trend::bounded && kept_leaking(own.creations)) own.trend = Trend::kept_leaking;
    if (!worst || std::tie(own.trend, own.creations) > std::tie(worst->trend, worst->creations))
      worst = own;
  }
  return worst;
}

}  // namespace clleak
