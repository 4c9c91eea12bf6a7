#include "layer/calls/image_shape.hpp"

#include <algorithm>

#include "common/platform/inlining.hpp"

namespace clleak::layer {
namespace {

// 0 for a format that is not known.
std::uint64_t bytes_per_pixel(const cl_image_format& format) {
  std::uint64_t channels = 1;
  switch (format.image_channel_order) {
    case CL_RG:
    case CL_RA:
    case CL_Rx: channels = 2; break;
    case CL_RGB:
    case CL_sRGB:
    case CL_RGx: channels = 3; break;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_RGBx:
    case CL_sRGBA:
    case CL_sBGRA:
    case CL_sRGBx: channels = 4; break;
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH: break;
    default: return 0;
  }
  switch (format.image_channel_data_type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8: return channels;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT: return 2 * channels;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT: return 4 * channels;
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555: return 2;
    case CL_UNORM_INT_101010:
    case CL_UNORM_INT_101010_2: return 4;
    default: return 0;
  }
}

// In pixels. The images of an array lie apart as slices do.
struct ImageExtent {
  std::uint64_t width = 0;
  std::uint64_t rows = 1;
  std::uint64_t slices = 1;
};

ImageExtent extent_of(const cl_image_desc& image) {
  switch (image.image_type) {
    case CL_MEM_OBJECT_IMAGE1D: return {image.image_width};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {image.image_width, 1, image.image_array_size};
    case CL_MEM_OBJECT_IMAGE2D: return {image.image_width, image.image_height};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {image.image_width, image.image_height, image.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D: return {image.image_width, image.image_height, image.image_depth};
    default: return {};
  }
}

}  // namespace

CLLEAK_SIDE_PATH std::uint64_t size_of_image(const cl_image_format* format,
                                             const cl_image_desc* description) {
  if (format == nullptr || description == nullptr) return 0;
  const auto [width, rows, slices] = extent_of(*description);
  const bool has_depth = description->image_type == CL_MEM_OBJECT_IMAGE3D;
  std::uint64_t pixels = width * rows * slices;
  for (cl_uint level = 1; pixels != 0 && level < std::min(description->num_mip_levels, 32U);
       ++level) {
    const auto halved = [&](std::uint64_t size) {
      return std::max<std::uint64_t>(size >> level, 1);
    };
    pixels += halved(width) * halved(rows) * (has_depth ? halved(slices) : slices);
  }
  return pixels * bytes_per_pixel(*format);
}

HostArea host_area_of_image(const cl_image_format& format, const cl_image_desc& description,
                            const void* host) {
  const auto [width, rows, slices] = extent_of(description);
  const std::uint64_t row = width * std::max<std::uint64_t>(bytes_per_pixel(format), 1);
  if (row * rows * slices == 0) return {};
  const std::uint64_t row_pitch = std::max<std::uint64_t>(description.image_row_pitch, row);
  const std::uint64_t slice_pitch =
      std::max<std::uint64_t>(slices > 1 ? description.image_slice_pitch : 0, row_pitch * rows);
  const AddressRange range =
      AddressRange::at(host, (slices - 1) * slice_pitch + (rows - 1) * row_pitch + row);
  const bool has_regular_gaps = row_pitch > row && slice_pitch % row_pitch == 0;
  return has_regular_gaps ? HostArea{range, row, row_pitch} : HostArea{range};
}

}  // namespace clleak::layer
