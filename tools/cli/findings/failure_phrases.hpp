// Phrases about failed calls, for their own findings and for the leaks that they leave.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/model/finding.hpp"

namespace clleak {

// "clCreateBuffer of 850.0 MiB failed with CL_OUT_OF_RESOURCES (3 times)"
std::string failure_of(const Finding& finding);
// "clFinish failed with CL_OUT_OF_RESOURCES in draw at app.cpp:12"
std::string failure_and_place(const Related& path);
// The device and its limits, and any other errors at the site.
void add_details_of_failure(const Finding& finding, std::vector<Detail>& details);

bool is_above_largest_allocation(const Finding& finding);
std::string above_largest_allocation(const Finding& finding);
inline constexpr const char* advice_for_too_large =
    "Split the data into pieces of at most CL_DEVICE_MAX_MEM_ALLOC_SIZE. Releasing other objects "
    "will not help.";

// For objects that were left behind: names the failed call, if there was one.
void explain_error_path(const Finding& finding, Explanation& words);

}  // namespace clleak
