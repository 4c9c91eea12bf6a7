#include "common/platform/growing_file.hpp"

#include <utility>

#include "common/platform/windows/win32.hpp"

namespace clleak {

GrowingFile::GrowingFile(std::string path, std::size_t first_bytes) : path_(std::move(path)) {
  if (create(first_bytes)) return;
  const int error = errno;
  if (way_to_more_ != nullptr) {
    ::CloseHandle(way_to_more_);
    remove_file(path_);
  }
  throw_system_error(path_, error);
}

GrowingFile::~GrowingFile() {
  unmap_part(first_part_.data(), first_part_.size());
  ::CloseHandle(way_to_more_);
}

bool GrowingFile::create(std::size_t bytes) {
  UniqueFd file = open_file(path_, OpenFor::creating);
  if (!file) return false;
  const bool has_lock = lock_file(file);
  way_to_more_ = handle_of(file.release());
  std::byte* part = has_lock ? add_part(bytes) : nullptr;
  first_part_ = {part, part != nullptr ? bytes : 0};
  return part != nullptr;
}

// A mapping that is longer than the file lengthens it, and fails if the disk has no room.
std::byte* GrowingFile::add_part(std::size_t bytes) {
  const auto high = [](std::uint64_t number) { return static_cast<DWORD>(number >> 32U); };
  const std::uint64_t end = used_ + bytes;
  const UniqueFd mapping = owning(::CreateFileMappingW(
      way_to_more_, nullptr, PAGE_READWRITE, high(end), static_cast<DWORD>(end), nullptr));
  if (!mapping) return nullptr;
  void* part = ::MapViewOfFile(handle_of(mapping), FILE_MAP_WRITE, high(used_),
                               static_cast<DWORD>(used_), bytes);
  if (succeeded(part != nullptr ? TRUE : FALSE)) used_ = end;
  return static_cast<std::byte*>(part);
}

void GrowingFile::unmap_part(void* part, std::size_t /*bytes*/) { ::UnmapViewOfFile(part); }

// With no fork, there is no hole.
void GrowingFile::fill_hole(void* /*part*/, std::size_t /*bytes*/) {}

}  // namespace clleak
