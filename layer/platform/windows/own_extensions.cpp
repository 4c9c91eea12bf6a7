// The functions for sharing with Direct3D, as a program looks them up by name.
#include "layer/hooks/command_handlers.hpp"
#include "layer/hooks/extension_hook.hpp"
#include "layer/hooks/object_handlers.hpp"

namespace clleak::layer {
namespace signatures {

template <class... Parts>
using FromResource = Creator<cl_mem, cl_mem_flags, void*, Parts...>;

using clCreateFromD3D10BufferKHR = FromResource<>;
using clCreateFromD3D10Texture2DKHR = FromResource<cl_uint>;
using clCreateFromD3D10Texture3DKHR = FromResource<cl_uint>;
using clEnqueueAcquireD3D10ObjectsKHR = OnMemoryObjects;
using clEnqueueReleaseD3D10ObjectsKHR = OnMemoryObjects;
using clCreateFromD3D11BufferKHR = FromResource<>;
using clCreateFromD3D11Texture2DKHR = FromResource<cl_uint>;
using clCreateFromD3D11Texture3DKHR = FromResource<cl_uint>;
using clEnqueueAcquireD3D11ObjectsKHR = OnMemoryObjects;
using clEnqueueReleaseD3D11ObjectsKHR = OnMemoryObjects;
using clCreateFromDX9MediaSurfaceKHR = Creator<cl_mem, cl_mem_flags, cl_uint, void*, cl_uint>;
using clEnqueueAcquireDX9MediaSurfacesKHR = OnMemoryObjects;
using clEnqueueReleaseDX9MediaSurfacesKHR = OnMemoryObjects;
using clCreateFromD3D10BufferNV = FromResource<>;
using clCreateFromD3D10Texture2DNV = FromResource<cl_uint>;
using clCreateFromD3D10Texture3DNV = FromResource<cl_uint>;
using clEnqueueAcquireD3D10ObjectsNV = OnMemoryObjects;
using clEnqueueReleaseD3D10ObjectsNV = OnMemoryObjects;
using clCreateFromD3D11BufferNV = FromResource<>;
using clCreateFromD3D11Texture2DNV = FromResource<cl_uint>;
using clCreateFromD3D11Texture3DNV = FromResource<cl_uint>;
using clEnqueueAcquireD3D11ObjectsNV = OnMemoryObjects;
using clEnqueueReleaseD3D11ObjectsNV = OnMemoryObjects;
using clCreateFromDX9MediaSurfaceINTEL = FromResource<void*, cl_uint>;
using clEnqueueAcquireDX9ObjectsINTEL = OnMemoryObjects;
using clEnqueueReleaseDX9ObjectsINTEL = OnMemoryObjects;

}  // namespace signatures

std::span<const ExtensionRule> rules_of_this_system() {
  using namespace handlers;
  using SharedBuffer = Create<Sizeless<ObjectType::buffer>>;
  using SharedImage = Create<Sizeless<ObjectType::image>>;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): so that the compiler counts the lines
  static constexpr ExtensionRule for_direct3d[] = {
      // Khronos'. They have slots too, which an older loader does not fill.
      EXTENSION(clCreateFromD3D10BufferKHR, SharedBuffer),
      EXTENSION(clCreateFromD3D10Texture2DKHR, SharedImage),
      EXTENSION(clCreateFromD3D10Texture3DKHR, SharedImage),
      EXTENSION(clEnqueueAcquireD3D10ObjectsKHR, Enqueue<>),
      EXTENSION(clEnqueueReleaseD3D10ObjectsKHR, HandBack),
      EXTENSION(clCreateFromD3D11BufferKHR, SharedBuffer),
      EXTENSION(clCreateFromD3D11Texture2DKHR, SharedImage),
      EXTENSION(clCreateFromD3D11Texture3DKHR, SharedImage),
      EXTENSION(clEnqueueAcquireD3D11ObjectsKHR, Enqueue<>),
      EXTENSION(clEnqueueReleaseD3D11ObjectsKHR, HandBack),
      EXTENSION(clCreateFromDX9MediaSurfaceKHR, SharedImage),
      EXTENSION(clEnqueueAcquireDX9MediaSurfacesKHR, Enqueue<>),
      EXTENSION(clEnqueueReleaseDX9MediaSurfacesKHR, HandBack),

      // NVIDIA's
      EXTENSION(clCreateFromD3D10BufferNV, SharedBuffer),
      EXTENSION(clCreateFromD3D10Texture2DNV, SharedImage),
      EXTENSION(clCreateFromD3D10Texture3DNV, SharedImage),
      EXTENSION(clEnqueueAcquireD3D10ObjectsNV, Enqueue<>),
      EXTENSION(clEnqueueReleaseD3D10ObjectsNV, HandBack),
      EXTENSION(clCreateFromD3D11BufferNV, SharedBuffer),
      EXTENSION(clCreateFromD3D11Texture2DNV, SharedImage),
      EXTENSION(clCreateFromD3D11Texture3DNV, SharedImage),
      EXTENSION(clEnqueueAcquireD3D11ObjectsNV, Enqueue<>),
      EXTENSION(clEnqueueReleaseD3D11ObjectsNV, HandBack),

      // Intel's
      EXTENSION(clCreateFromDX9MediaSurfaceINTEL, SharedImage),
      EXTENSION(clEnqueueAcquireDX9ObjectsINTEL, Enqueue<>),
      EXTENSION(clEnqueueReleaseDX9ObjectsINTEL, HandBack),
  };
  return for_direct3d;
}

}  // namespace clleak::layer
