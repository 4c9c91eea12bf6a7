#pragma once

#include <memory>
#include <string>

#include "common/platform/windows/image.hpp"

namespace clleak {

// A file, mapped for reading. One that cannot be read is empty.
class ImageFile {
 public:
  explicit ImageFile(const std::string& path) {
    const UniqueFd file = open_file(path, OpenFor::reading);
    LARGE_INTEGER size{};
    if (!file || ::GetFileSizeEx(handle_of(file), &size) == FALSE) return;
    const UniqueFd mapping =
        owning(::CreateFileMappingW(handle_of(file), nullptr, PAGE_READONLY, 0, 0, nullptr));
    view_.reset(::MapViewOfFile(handle_of(mapping), FILE_MAP_READ, 0, 0, 0));
    if (view_) size_ = static_cast<std::size_t>(size.QuadPart);
  }

  [[nodiscard]] std::span<const std::byte> content() const {
    return {static_cast<const std::byte*>(view_.get()), size_};
  }
  [[nodiscard]] Image image() const { return Image::in_file(content()); }

 private:
  std::unique_ptr<void, decltype(&::UnmapViewOfFile)> view_{nullptr, ::UnmapViewOfFile};
  std::size_t size_ = 0;
};

}  // namespace clleak
