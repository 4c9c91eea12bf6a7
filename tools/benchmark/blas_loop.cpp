// Many small CLBlast calls, as an iterative solver makes.
#include <clblast.h>

#include "../demos/demo.hpp"

int main() {
  return demo::run([] {
    constexpr std::size_t side = 128;
    const cl::Device device = demo::pick_device();
    const cl::Context context(device);
    cl::CommandQueue queue(context, device);
    std::vector<float> values(side * side, 1);
    const cl::Buffer matrix(queue, values.begin(), values.end(), true);
    const cl::Buffer x(queue, values.begin(), values.end(), false);
    const cl::Buffer y(queue, values.begin(), values.end(), false);
    for (int step = 0; step < 50'000; ++step) {
      const auto product =
          clblast::Gemv(clblast::Layout::kRowMajor, clblast::Transpose::kNo, side, side, 1.0F,
                        matrix(), 0, side, x(), 0, 1, 0.0F, y(), 0, 1, &queue());
      const auto sum = clblast::Axpy(side, -1e-3F, y(), 0, 1, x(), 0, 1, &queue());
      if (product != clblast::StatusCode::kSuccess || sum != product)
        throw std::runtime_error("CLBlast failed");
      if (step % 10 == 9) queue.enqueueReadBuffer(x, CL_TRUE, 0, sizeof(float), values.data());
    }
  });
}
