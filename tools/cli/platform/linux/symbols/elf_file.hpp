// What can be told of a program or library from its file alone.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "common/platform/files.hpp"

struct Elf;

namespace clleak {

// For a file that is missing or is no ELF, every answer is no.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);

  // Whether the dynamic linker starts it.
  [[nodiscard]] bool is_dynamic_program() const;
  // It reads only the dynamic symbols, so that no debug file is opened for it.
  [[nodiscard]] bool exports(std::string_view symbol) const;
  // Its functions and variables.
  [[nodiscard]] std::set<std::string> exported_names() const;
  // The symbol versions that it defines, without the one that is only its own name.
  [[nodiscard]] std::set<std::string> versions() const;
  // The ELF header's number for its processor.
  [[nodiscard]] unsigned machine() const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  [[nodiscard]] bool has_debug_information() const;
  // In hexadecimal. Empty if it has none.
  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] bool contains(std::string_view bytes) const;
  // The first C string that ends so, or an empty one.
  [[nodiscard]] std::string string_ending_in(std::string_view end) const;

 private:
  template <class Visit>
  void for_each_section(unsigned type, Visit visit) const;
  [[nodiscard]] std::string_view content() const;

  UniqueFd file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace clleak
