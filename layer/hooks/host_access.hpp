// Works out from a transfer's arguments which host memory it reads or writes. Each `of` takes those
// that follow the queue. A pointer to const is a source, and any other a destination.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "layer/calls/submission.hpp"

namespace clleak::layer::handlers {

// The command does not concern host memory.
struct NoHostAccess {};

// It runs the program's code, or lets another API go on, or has a layout that is not worked out
// here. So it may use any host memory, and tell the program that earlier commands have finished.
struct AnyHostAccess {};

struct HostTransfer {
  // A buffer.
  template <class Host>
  static HostAccess of(cl_mem, cl_bool, size_t, size_t bytes, Host* host, auto...) {
    return whole(host, bytes, ObjectType::buffer);
  }

  // A rectangle of a buffer. The arguments after the region are the buffer's pitches and the
  // host's.
  template <class Host>
  static HostAccess of(cl_mem, cl_bool, const size_t*, const size_t* origin, const size_t* region,
                       size_t, size_t, size_t row_pitch, size_t slice_pitch, Host* host, auto...) {
    if (origin == nullptr || region == nullptr) return {};
    const Rectangle rectangle(region[0], region, row_pitch, slice_pitch);
    const std::size_t offset = origin[2] * rectangle.slice + origin[1] * rectangle.row + origin[0];
    return rectangle.access(host, offset, ObjectType::buffer);
  }

  // An image.
  template <class Host>
  static HostAccess of(cl_mem image, cl_bool, const size_t*, const size_t* region, size_t row_pitch,
                       size_t slice_pitch, Host* host, auto...) {
    if (image == nullptr || region == nullptr) return {};
    size_t element = 1;
    if (driver.clGetImageInfo != nullptr) {
      const KeepErrno keep_errno;
      driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, nullptr);
    }
    // In an array of 1D images, the rows of the region are the images, and lie a slice apart.
    if (region[2] == 1 && slice_pitch != 0) row_pitch = std::max(row_pitch, slice_pitch);
    return Rectangle(element * region[0], region, row_pitch, slice_pitch)
        .access(host, 0, ObjectType::image);
  }

  // A host pipe.
  template <class Host>
  static HostAccess of(cl_program, const char*, cl_bool, Host* host, size_t bytes, auto...) {
    return whole(host, bytes, ObjectType::pipe);
  }

  // A copy between pointers.
  static HostAccess of(cl_bool, void* to, const void* from, size_t bytes, auto...) {
    return {AddressRange::at(from, bytes), AddressRange::at(to, bytes), bytes, ObjectType::svm};
  }

 private:
  template <class Host>
  static HostAccess whole(Host* host, std::uint64_t bytes, ObjectType type) {
    const AddressRange range = AddressRange::at(host, bytes);
    return std::is_const_v<Host> ? HostAccess{range, {}, bytes, type}
                                 : HostAccess{{}, range, bytes, type};
  }

  struct Rectangle {
    Rectangle(std::size_t row_bytes, const size_t* region, size_t row_pitch, size_t slice_pitch)
        : width(row_bytes),
          rows(region[1]),
          slices(region[2]),
          row(row_pitch != 0 ? row_pitch : width),
          slice(slice_pitch != 0 ? slice_pitch : row * rows) {}

    template <class Host>
    [[nodiscard]] HostAccess access(Host* host, std::size_t offset, ObjectType type) const {
      const std::uint64_t bytes = width * rows * slices;
      if (bytes == 0) return {};
      const std::uint64_t extent = (slices - 1) * slice + (rows - 1) * row + width;
      const std::uintptr_t start = AddressRange::at(host, offset).end;
      if (!std::is_const_v<Host>) return {{}, {start, start + extent}, bytes, type};
      return {{start, start + (extent == bytes ? bytes : width)}, {}, bytes, type};
    }

    std::size_t width;
    std::size_t rows;
    std::size_t slices;
    std::size_t row;  // these two are the pitches
    std::size_t slice;
  };
};

}  // namespace clleak::layer::handlers
