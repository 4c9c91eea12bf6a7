// What can be told of a program or library from its file alone.
#pragma once

#include <memory>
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
  [[nodiscard]] bool has_section(std::string_view name) const;
  [[nodiscard]] bool has_debug_information() const;
  // In hexadecimal. Empty if it has none.
  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] bool contains(std::string_view bytes) const;
  // The first C string that ends so, or an empty one.
  [[nodiscard]] std::string string_ending_in(std::string_view end) const;

 private:
  [[nodiscard]] std::string_view content() const;

  UniqueFd file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace clleak
