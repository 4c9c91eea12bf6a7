// A correct program: it releases everything. clleak says `clean`.
#include <numeric>

#include "demo.hpp"
#include "kernels/vector_add.hpp"

int main() {
  return demo::run([] {
    const cl::Device device = demo::pick_device();
    const cl::Context context(device);
    cl::CommandQueue queue(context, device);
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> add(
        demo::build(context, kernels::vector_add), "vector_add");

    std::vector<float> values(1024);
    std::iota(values.begin(), values.end(), 0.0F);
    const cl::Buffer input(queue, values.begin(), values.end(), true);
    const cl::Buffer sum(context, CL_MEM_WRITE_ONLY, values.size() * sizeof(float));
    add(cl::EnqueueArgs(queue, values.size()), input, input, sum);
    cl::copy(queue, sum, values.begin(), values.end());
    std::cout << "1023 + 1023 = " << values.back() << '\n';
  });
}
