// Those of Khronos' functions for sharing with Direct3D that create or enqueue.
#pragma once

#include <array>

namespace fake {

inline constexpr std::array direct3d_creators = {
    "clCreateFromD3D10BufferKHR",    "clCreateFromD3D10Texture2DKHR",
    "clCreateFromD3D10Texture3DKHR", "clCreateFromD3D11BufferKHR",
    "clCreateFromD3D11Texture2DKHR", "clCreateFromD3D11Texture3DKHR",
    "clCreateFromDX9MediaSurfaceKHR"};

inline constexpr std::array direct3d_commands = {
    "clEnqueueAcquireD3D10ObjectsKHR",     "clEnqueueReleaseD3D10ObjectsKHR",
    "clEnqueueAcquireD3D11ObjectsKHR",     "clEnqueueReleaseD3D11ObjectsKHR",
    "clEnqueueAcquireDX9MediaSurfacesKHR", "clEnqueueReleaseDX9MediaSurfacesKHR"};

}  // namespace fake
