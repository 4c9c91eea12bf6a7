#pragma once

#include <string>

namespace clleak {

// A section of Markdown for each object of the JSON report, from the fields that the product
// writes.
std::string json_tables();

}  // namespace clleak
