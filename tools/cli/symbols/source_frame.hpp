#pragma once

#include <string>

namespace clleak {

// What a module's symbols say about an address. Each field is empty, or 0, if they do not say.
struct SourceFrame {
  std::string function;
  std::string file;
  int line = 0;
  std::string identity;  // the same for frames of one function, and not for its namesakes
};

}  // namespace clleak
