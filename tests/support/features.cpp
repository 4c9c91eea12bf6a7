#include "tests/support/features.hpp"

#include <algorithm>

#include "common/text/strings.hpp"
#include "tests/support/audit.hpp"

namespace test {
namespace {

struct FeatureFacts {
  std::string name;  // in CLLEAK_TEST_FEATURES
  std::string sign;  // in clinfo's output; empty if only Rusticl 22 lacks the feature
  Words needed_by;   // scenarios, or their arguments
};

const std::map<Feature, FeatureFacts> feature_facts = {
    {Feature::usm, {"usm", "cl_intel_unified_shared_memory", {"unified_memory"}}},
    {Feature::svm,
     {"svm",
      "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER",
      {"shared_memory", "map_svm", "free_twice", "free_in_use"}}},
    {Feature::out_of_order,
     {"out-of-order", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", {"out-of-order"}}},
    {Feature::command_buffers,
     {"command-buffers", "cl_khr_command_buffer", {"command_buffer", "two_platforms"}}},
    {Feature::default_device, {"default-device", "", {"clhpp_defaults"}}},
    {Feature::early_unmap, {"early-unmap", "", {"map_and_release"}}},
    {Feature::query_in_callback, {"query-in-callback", "", {"released_event_in_its_callback"}}},
    {Feature::light_events, {"light-events", "", {}}},
};

bool has_word(const Words& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

std::string ask_clinfo(const std::string& property) {
  const Result result = Workspace().run({"clinfo", "--raw", "--prop", property});
  REQUIRE(result.status == 0);
  return result.out;
}

bool is_rusticl_22() {
  static const bool answer = occurrences(ask_clinfo("CL_PLATFORM_NAME"), "rusticl") > 0 &&
                             occurrences(ask_clinfo("CL_DRIVER_VERSION"), " 22.") > 0;
  return answer;
}

bool device_shows(const std::string& sign) {
  static const std::string properties = ask_clinfo("CL_DEVICE_");
  return occurrences(properties, sign) > 0;
}

bool is_promised(Feature feature) {
  const std::string list = clleak::environment_variable("CLLEAK_TEST_FEATURES");
  if (list.empty() && on_own_pocl()) return feature != Feature::usm;
  return list == "all" || has_word(clleak::split(list, ','), feature_facts.at(feature).name);
}

}  // namespace

bool runtime_has(Feature feature) {
  // Under Wine there is only the build's own PoCL, and no clinfo to ask.
  if (!on_linux) return is_promised(feature);
  const FeatureFacts& facts = feature_facts.at(feature);
  const bool present = facts.sign.empty() ? !is_rusticl_22() : device_shows(facts.sign);
  INFO("this runtime should have " << facts.name);
  REQUIRE((present || !is_promised(feature)));
  return present;
}

bool skip_for_lack_of(Feature feature) {
  if (runtime_has(feature)) return false;
  WARN("SKIPPED: this runtime has no " << feature_facts.at(feature).name);
  return true;
}

bool skip_if_unable_to_run(const Words& command) {
  const auto chooses_fake = [](const std::string& word) {
    return word.starts_with("FAKE_DRIVER=");
  };
  if (std::ranges::any_of(command, chooses_fake)) return false;
  return std::ranges::any_of(feature_facts, [&](const auto& entry) {
    return std::ranges::find_first_of(command, entry.second.needed_by) != command.end() &&
           skip_for_lack_of(entry.first);
  });
}

}  // namespace test
