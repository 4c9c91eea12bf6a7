// Works out from a command's arguments which host memory it reads or writes. Each `of` takes those
// that follow the queue. A pointer to const is a source, and any other a destination.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "layer/calls/submission.hpp"
#include "layer/ledger/growing_table.hpp"

namespace clleak::layer::handlers {

// Rows of bytes in host memory, in slices. A pitch of 0 means that there are no gaps.
class Rectangle {
 public:
  // With no region, it is empty.
  Rectangle(const size_t* region, size_t row_pitch, size_t slice_pitch, size_t element = 1)
      : width_(region != nullptr ? region[0] * element : 0),
        rows_(region != nullptr ? region[1] : 0),
        slices_(region != nullptr ? region[2] : 0),
        row_pitch_(row_pitch != 0 ? row_pitch : width_),
        slice_pitch_(slice_pitch != 0 ? slice_pitch : row_pitch_ * rows_) {}

  static Rectangle in_image(cl_mem image, const size_t* region, size_t row_pitch,
                            size_t slice_pitch) {
    if (image == nullptr || region == nullptr) return {nullptr, 0, 0};
    const KeepErrno keep_errno;
    // In an array of 1D images, the rows of the region are the images, and lie a slice apart.
    if (slice_pitch != 0 &&
        info<cl_uint>(driver.clGetMemObjectInfo, image, CL_MEM_TYPE) == CL_MEM_OBJECT_IMAGE1D_ARRAY)
      row_pitch = slice_pitch;
    return {region, row_pitch, slice_pitch,
            info<size_t>(driver.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, 1)};
  }

  [[nodiscard]] std::uint64_t bytes() const { return width_ * rows_ * slices_; }

  // With its gaps.
  [[nodiscard]] AddressRange extent(const void* host, const size_t* origin = nullptr) const {
    if (bytes() == 0) return {};
    std::uintptr_t start = address_of({host});
    if (origin != nullptr) start += origin[2] * slice_pitch_ + origin[1] * row_pitch_ + origin[0];
    return {start, start + (slices_ - 1) * slice_pitch_ + (rows_ - 1) * row_pitch_ + width_};
  }

  template <class Host>
  [[nodiscard]] HostAccess access(Host* host, const size_t* origin, ObjectType type) const {
    const AddressRange all = extent(host, origin);
    if (!std::is_const_v<Host>) return {{}, all, bytes(), type};
    // The program may change the gaps between the rows, so only the first row is sampled then.
    return {all.bytes() > bytes() ? AddressRange{all.start, all.start + width_} : all,
            {},
            bytes(),
            type};
  }

 private:
  size_t width_;
  size_t rows_;
  size_t slices_;
  size_t row_pitch_;
  size_t slice_pitch_;
};

// The command does not concern host memory.
struct NoHostAccess {};

// It runs the program's code, or lets another API go on. So it may use any host memory, and tell
// the program that earlier commands have finished.
struct AnyHostAccess {
  static HostAccess of(auto...) { return {.destination = all_addresses}; }
};

struct HostFill {
  // With a pattern.
  static HostAccess of(void* to, const void*, size_t, size_t bytes, auto...) {
    return {.destination = AddressRange::at(to, bytes)};
  }
  // With one value.
  static HostAccess of(void* to, cl_int, size_t bytes, auto...) {
    return {.destination = AddressRange::at(to, bytes)};
  }
  // A rectangle.
  static HostAccess of(void* to, const size_t* origin, const size_t* region, size_t row_pitch,
                       size_t slice_pitch, auto...) {
    return {.destination = Rectangle(region, row_pitch, slice_pitch).extent(to, origin)};
  }
};

struct HostTransfer {
  // A buffer.
  template <class Host>
  static HostAccess of(cl_mem buffer, cl_bool, size_t offset, size_t bytes, Host* host, auto...) {
    return at_place(whole(host, bytes, ObjectType::buffer), buffer, {offset});
  }

  // A rectangle of a buffer. After the region come the buffer's pitches and the host's.
  static HostAccess of(cl_mem buffer, cl_bool, const size_t* start, const size_t* origin,
                       const size_t* region, size_t, size_t, size_t row_pitch, size_t slice_pitch,
                       auto* host, auto...) {
    return at_place(
        Rectangle(region, row_pitch, slice_pitch).access(host, origin, ObjectType::buffer), buffer,
        corner(start));
  }

  // An image.
  static HostAccess of(cl_mem image, cl_bool, const size_t* start, const size_t* region,
                       size_t row_pitch, size_t slice_pitch, auto* host, auto...) {
    return at_place(Rectangle::in_image(image, region, row_pitch, slice_pitch)
                        .access(host, nullptr, ObjectType::image),
                    image, corner(start));
  }

  // A host pipe, which gives other data each time.
  template <class Host>
  static HostAccess of(cl_program, const char*, cl_bool, Host* host, size_t bytes, auto...) {
    return whole(host, bytes, ObjectType::pipe);
  }

  // A copy between pointers.
  static HostAccess of(cl_bool, void* to, const void* from, size_t bytes, auto...) {
    return {AddressRange::at(from, bytes), AddressRange::at(to, bytes), bytes, ObjectType::svm,
            address_of({from})};
  }

  // A copy of a rectangle between pointers.
  static HostAccess of(cl_bool, void* to, const void* from, const size_t* to_origin,
                       const size_t* from_origin, const size_t* region, size_t to_row,
                       size_t to_slice, size_t from_row, size_t from_slice, auto...) {
    HostAccess access =
        Rectangle(region, from_row, from_slice).access(from, from_origin, ObjectType::svm);
    access.destination = Rectangle(region, to_row, to_slice).extent(to, to_origin);
    access.device_side = access.source.start;
    return access;
  }

 private:
  using Corner = std::array<size_t, 3>;

  static Corner corner(const size_t* start) {
    return start != nullptr ? Corner{start[0], start[1], start[2]} : Corner{};
  }

  static HostAccess at_place(HostAccess access, cl_mem object, Corner start) {
    if (access.destination.empty()) return access;
    access.device_side = address_of({object});
    for (const size_t part : start) access.device_side = mix(mix(access.device_side, 0), part);
    return access;
  }

  template <class Host>
  static HostAccess whole(Host* host, std::uint64_t bytes, ObjectType type) {
    const AddressRange range = AddressRange::at(host, bytes);
    return std::is_const_v<Host> ? HostAccess{range, {}, bytes, type}
                                 : HostAccess{{}, range, bytes, type};
  }
};

}  // namespace clleak::layer::handlers
