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
  // Sizes are multiples of 64 KiB. Throws std::system_error.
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

  std::string path_;
  std::span<std::byte> first_part_;
  // The way to the next part. On Linux that is a mapping of the page after the last part, which
  // mremap extends. On Windows it is the file's handle.
  void* way_to_more_ = nullptr;
  std::uint64_t used_ = 0;
  [[maybe_unused]] std::uint64_t size_ = 0;  // of the file, which may be more
};

}  // namespace clleak
