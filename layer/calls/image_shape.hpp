// An image's memory, by its description. CL_MEM_SIZE will not do: on Intel's GPU driver it includes
// padding, and on clvk it is 0.
#pragma once

#include <cstdint>

#include "layer/calls/driver.hpp"
#include "layer/objects/host_buffers.hpp"

namespace clleak::layer {

// 0 if that cannot be told, as for a vendor's own format.
std::uint64_t size_of_image(const cl_image_format* format, const cl_image_desc* description);

// What it covers of the memory at `host`. With a format that is not known, that is too little.
HostArea host_area_of_image(const cl_image_format& format, const cl_image_desc& description,
                            const void* host);

// What it is a view of, or null. In other images, a driver may ignore a field that was left unset.
inline cl_mem viewed_by(const cl_image_desc* description) {
  const bool may_be_view =
      description != nullptr && (description->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ||
                                 description->image_type == CL_MEM_OBJECT_IMAGE2D);
  return may_be_view ? description->buffer : nullptr;
}

}  // namespace clleak::layer
