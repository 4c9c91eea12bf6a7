#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace clleak {

// A new file, mapped part by part. Writing to a part raises no signal, and forks inherit none.
//
// The program's table of descriptors never has the file. So no stray write can reach it, and it
// grows even if that table is full. The file is locked for as long as it is mapped.
class GrowingFile {
 public:
  // The file is kept this much longer than its parts, which takes no disk space. A process that can
  // no longer reach it by name, as after dropping root, can still grow into that.
  static constexpr std::uint64_t headroom = std::uint64_t{8} << 20;

  // Sizes are multiples of the page size. Throws std::system_error.
  GrowingFile(std::string path, std::size_t first_bytes);
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::byte* first_part() const { return first_part_.data(); }

  // The caller must unmap it. Returns null with errno set, and must not be called again after that.
  std::byte* add_part(std::size_t bytes);
  static void unmap_part(void* part, std::size_t bytes);
  // For a forked child: puts private memory where its parent has the start of a part.
  static void fill_hole(void* part, std::size_t bytes);

 private:
  bool create(std::size_t bytes);
  bool extend_to(std::uint64_t needed);

  std::string path_;
  std::span<std::byte> first_part_;
  // A mapping of the page after the last part. mremap makes the next part out of it.
  std::byte* next_page_ = nullptr;
  std::uint64_t used_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace clleak
