// Seven buffers are made and released in each of 10,000 passes. That is wasteful, and on some
// drivers memory climbs, but it is no leak.
#include <array>

#include "demo.hpp"
#include "kernels/vector_add.hpp"

namespace {

void fibonacci_passes() {
  constexpr int passes = 10'000;
  constexpr std::size_t size = 4096;
  const cl::Device device = demo::pick_device();
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> add(
      demo::build(context, kernels::vector_add), "vector_add");

  float result = 0;
  for (int pass = 0; pass < passes; ++pass) {
    std::array<cl::Buffer, 7> terms;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      terms[i] = cl::Buffer(context, CL_MEM_READ_WRITE, size * sizeof(float));
      if (i < 2) {
        queue.enqueueFillBuffer(terms[i], 1.0F, 0, size * sizeof(float));
      } else {
        add(cl::EnqueueArgs(queue, size), terms[i - 2], terms[i - 1], terms[i]);
      }
    }
    queue.enqueueReadBuffer(terms.back(), CL_TRUE, 0, sizeof result, &result);
  }
  std::cout << "the seventh Fibonacci number is " << result << '\n';
}

}  // namespace

int main() { return demo::run(fibonacci_passes); }
