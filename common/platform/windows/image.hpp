// An executable or a DLL, as it is loaded or as it lies in its file.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/platform/windows/win32.hpp"

namespace clleak {

// Addresses are relative to the start of the loaded image. The bytes may be anything: what is not
// there, or not a 64-bit image, has no imports, exports or sections.
class Image {
 public:
  static Image loaded_at(const void* base);
  static Image in_file(std::span<const std::byte> content) { return {content, false}; }

  // Whether it is for 32-bit Windows only. A .NET program may be for either.
  [[nodiscard]] bool is_32_bit() const;
  // Where the linker meant it to be loaded.
  [[nodiscard]] std::uint64_t preferred_base() const;
  [[nodiscard]] std::uint32_t loaded_size() const;

  // Empty unless all of it is there.
  template <class Row>
  [[nodiscard]] std::span<const Row> table(std::uint32_t address, std::size_t rows) const {
    const std::span<const std::byte> rest = bytes_from(address);
    return {reinterpret_cast<const Row*>(rest.data()),
            rows <= rest.size() / sizeof(Row) ? rows : 0};
  }
  template <class Row>
  [[nodiscard]] std::span<const Row> directory(std::size_t index) const {
    const IMAGE_DATA_DIRECTORY entry = directory_entry(index);
    return table<Row>(entry.VirtualAddress, entry.Size / sizeof(Row));
  }
  [[nodiscard]] std::string_view text(std::uint32_t address) const;

  struct Export {
    std::string_view name;
    const DWORD* address;  // its place in the table
  };
  // Those that it only forwards to another DLL are left out.
  [[nodiscard]] std::vector<Export> exports() const;
  // Null if it has none of that name.
  [[nodiscard]] const DWORD* find_export(std::string_view name) const;

  struct Import {
    std::string_view library;
    std::string_view name;  // empty if it goes by a number
    void* const* address;   // its place in the table, which holds the function once that is loaded
  };
  [[nodiscard]] std::vector<Import> imports() const;

  [[nodiscard]] std::span<const IMAGE_SECTION_HEADER> sections() const;
  // These two work only on a file.
  [[nodiscard]] const IMAGE_SECTION_HEADER* find_section(std::string_view name) const;
  [[nodiscard]] bool has_symbol_table() const;

  // Raw bytes. It is the id that ties the image to its debug file, if it has one. MinGW's linker
  // writes none by default, and then it is the image's time, checksum and size.
  [[nodiscard]] std::string build_id() const;
  // As the linker wrote it. Empty if it made no such file.
  [[nodiscard]] std::string_view pdb_file() const;

 private:
  Image(std::span<const std::byte> bytes, bool is_loaded);

  [[nodiscard]] std::span<const std::byte> bytes_from(std::uint32_t address) const;
  [[nodiscard]] IMAGE_DATA_DIRECTORY directory_entry(std::size_t index) const;
  [[nodiscard]] std::string_view codeview_record() const;

  std::span<const std::byte> bytes_;
  bool is_loaded_;
  const IMAGE_NT_HEADERS64* headers_ = nullptr;
  const IMAGE_NT_HEADERS32* headers_of_32_bits_ = nullptr;
};

}  // namespace clleak
