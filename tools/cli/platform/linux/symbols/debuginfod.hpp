// Downloads debug files through libdebuginfod, which also keeps them in its cache.
#pragma once

#include <string>

namespace clleak {

// libdw would download by itself, whatever the options say, and hold up the report.
void keep_libdw_from_downloading();

// The path of the copy. Empty if no server has the file.
std::string fetch_debug_file(const std::string& build_id);

}  // namespace clleak
