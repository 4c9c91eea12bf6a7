// Which OpenCL library a program would get, found without running it.
#pragma once

#include <string>
#include <vector>

namespace clleak {

struct LinkedLibrary {
  std::string name;  // that was asked for; a path, if it was asked for by path
  std::string path;
};

// What the dynamic linker loads for the program in that environment, in order. For a script or a
// static program, that is only what LD_PRELOAD names.
std::vector<LinkedLibrary> linked_libraries(const std::string& program,
                                            std::vector<std::string> environment);

struct ProgramLoader {
  std::string path;        // empty if there is none
  bool is_linked = false;  // otherwise it is what the program would get by opening libOpenCL.so.1
};

// The loader of the usual name. `stand_in_folder` does not count.
ProgramLoader loader_of(const std::string& program, const std::string& stand_in_folder);

// Whether the library reads either variable that lists layers.
bool supports_layers(const std::string& library);

}  // namespace clleak
