// CLBlast keeps its programs in a cache that a static destructor releases.
#include <clblast.h>

#include <CL/opencl.hpp>
#include <iostream>
#include <string_view>

int main(int argc, char** argv) try {
  constexpr std::size_t side = 16;
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  cl::CommandQueue queue(context);
  std::vector<float> values(side * side, 1);
  const cl::Buffer x(queue, values.begin(), values.end(), true);
  const cl::Buffer y(queue, values.begin(), values.end(), false);

  constexpr auto plain = clblast::Transpose::kNo;
  const clblast::StatusCode status =
      argc > 1 && std::string_view(argv[1]) == "sgemm"
          ? clblast::Gemm(clblast::Layout::kRowMajor, plain, plain, side, side, side, 1.0F, x(), 0,
                          side, x(), 0, side, 0.0F, y(), 0, side, &queue())
          : clblast::Axpy(values.size(), 2.0F, x(), 0, 1, y(), 0, 1, &queue());
  queue.enqueueReadBuffer(y, CL_TRUE, 0, sizeof(float), values.data());
  std::cout << values.front() << '\n';
  return status == clblast::StatusCode::kSuccess ? 0 : 3;
} catch (const cl::Error& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
