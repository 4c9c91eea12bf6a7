#pragma once

#include <string>
#include <vector>

namespace test {

#ifdef _WIN32
inline constexpr bool on_linux = false;
#else
inline constexpr bool on_linux = true;
#endif
inline const std::string executable_suffix = on_linux ? "" : ".exe";
inline const std::string library_suffix = on_linux ? ".so" : ".dll";

// A folder that lasts as long as the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // The ledgers at any depth.
  [[nodiscard]] std::vector<std::string> ledgers() const;

 private:
  std::string path_;
};

void write_file(const std::string& path, const std::string& content);

int occurrences(const std::string& text, const std::string& part);

}  // namespace test
