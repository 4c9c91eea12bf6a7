// Programs that meet a habit of some GPU driver. The fake driver's script gives it that habit.
#include <unistd.h>

#include <array>
#include <iostream>

#include "session.hpp"

namespace {

cl_mem image_of_bytes(const Session& session, size_t width, size_t height, size_t pitch = 0,
                      char* host = nullptr) {
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = width / 4;
  shape.image_height = height;
  shape.image_row_pitch = pitch;
  return clCreateImage(session.context, host != nullptr ? CL_MEM_USE_HOST_PTR : 0,  // at: image
                       &format, &shape, host, nullptr);
}

void paint(const Session& session, cl_mem image) {
  const std::array<size_t, 3> origin{};
  const std::array<size_t, 3> region{1, 1, 1};
  ok(clEnqueueFillImage(session.queue, image, std::array<float, 4>().data(), origin.data(),
                        region.data(), 0, nullptr, nullptr));
  ok(clFinish(session.queue));
}

}  // namespace

// Two images of 16 rows of 64 bytes. The second starts `offset` bytes after the first.
SCENARIO(images_on_one_frame) {
  const Session session;
  std::vector<char> frame(8192);
  const auto pitch = static_cast<size_t>(number("pitch", 0));
  const std::array images = {
      image_of_bytes(session, 64, 16, pitch, frame.data()),
      image_of_bytes(session, 64, 16, pitch, &frame.at(number("offset", 0)))};
  for (cl_mem image : images) paint(session, image);
  for (cl_mem image : images) ok(clReleaseMemObject(image));
}

SCENARIO(hoard_images) {
  const Session session;
  std::vector<cl_mem> images(40);
  for (cl_mem& image : images) paint(session, image = image_of_bytes(session, 2048, 2048));
  for (cl_mem image : images) ok(clReleaseMemObject(image));
}

// Both descriptors lie in the same variable. `bit` is that of the vendor's flag.
SCENARIO(buffers_from_descriptors) {
  const Session session;
  std::array<char, 24> descriptor{};
  const cl_mem_flags flags = CL_MEM_USE_HOST_PTR | cl_mem_flags{1} << number("bit", 0);
  std::array<cl_mem, 2> buffers{};
  for (cl_mem& buffer : buffers) {
    buffer = clCreateBuffer(session.context, flags, 1 << 20, descriptor.data(), nullptr);
    session.fill(buffer);
  }
  ok(clFinish(session.queue));
  for (cl_mem buffer : buffers) ok(clReleaseMemObject(buffer));
}

SCENARIO(release_behind_gate) {
  const Session session;
  const Gate gate(session);
  cl_command_queue queue = session.new_queue();
  cl_mem buffer = session.buffer(64);
  ok(clEnqueueFillBuffer(queue, buffer, "", 1, 0, 4, 1, &gate.event, nullptr));  // at: gated
  std::cout << ::getpid() << std::endl;
  ok(clReleaseMemObject(buffer));    // at: release memory
  ok(clReleaseCommandQueue(queue));  // at: release queue
  meet_test("released");
  gate.open();
}

SCENARIO(release_each_temporary) {
  const Session session;
  for (int i = 0; i < 100; ++i) {
    cl_mem buffer = session.buffer(8 << 20);
    session.fill(buffer);
    ok(clReleaseMemObject(buffer));
  }
  ok(clFinish(session.queue));
}

SCENARIO(unknown_function_reuses_address) {
  const Session session;
  const auto convert = reinterpret_cast<cl_mem (*)(cl_context, cl_mem)>(
      clGetExtensionFunctionAddressForPlatform(session.platform, "clConvertImageAMD"));
  cl_mem dead = session.buffer(64);
  cl_mem other = session.buffer(64);
  for (cl_mem buffer : {dead, other}) {
    session.fill(buffer);  // the command keeps it in the driver until the clFinish
    ok(clReleaseMemObject(buffer));
  }
  ok(clReleaseMemObject(convert(session.context, dead)));
  if (!fixed()) clReleaseMemObject(other);  // at: again
  ok(clFinish(session.queue));
}

SCENARIO(wait_through_unflushed_queue) {
  const Session session;
  cl_event done = nullptr;
  session.fill(nullptr, &done);
  cl_command_queue other = session.new_queue();
  ok(clEnqueueMarkerWithWaitList(other, 1, &done, nullptr));
  std::cout << ::getpid() << std::endl;
  ok(clFinish(other));
}

SCENARIO(allocate_until_refused) {
  const Session session;
  std::vector<cl_mem> buffers;
  while (cl_mem buffer = session.buffer(400 << 20)) buffers.push_back(buffer);
  for (cl_mem buffer : buffers) ok(clReleaseMemObject(buffer));
}
