// Those of Khronos' functions for sharing with Direct3D that create or enqueue.
#pragma once

#include <CL/cl_icd.h>

#include <array>
#include <cstddef>

namespace fake {

struct Direct3dFunction {
  const char* name;
  std::size_t offset;  // of its slot in a driver's table
};
#define DIRECT3D(name) \
  Direct3dFunction { #name, offsetof(cl_icd_dispatch, name) }

inline constexpr std::array direct3d_creators = {
    DIRECT3D(clCreateFromD3D10BufferKHR),    DIRECT3D(clCreateFromD3D10Texture2DKHR),
    DIRECT3D(clCreateFromD3D10Texture3DKHR), DIRECT3D(clCreateFromD3D11BufferKHR),
    DIRECT3D(clCreateFromD3D11Texture2DKHR), DIRECT3D(clCreateFromD3D11Texture3DKHR),
    DIRECT3D(clCreateFromDX9MediaSurfaceKHR)};

inline constexpr std::array direct3d_commands = {
    DIRECT3D(clEnqueueAcquireD3D10ObjectsKHR),     DIRECT3D(clEnqueueReleaseD3D10ObjectsKHR),
    DIRECT3D(clEnqueueAcquireD3D11ObjectsKHR),     DIRECT3D(clEnqueueReleaseD3D11ObjectsKHR),
    DIRECT3D(clEnqueueAcquireDX9MediaSurfacesKHR), DIRECT3D(clEnqueueReleaseDX9MediaSurfacesKHR)};

}  // namespace fake
