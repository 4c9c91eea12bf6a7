// A handle class adopts a new kernel and retains it as well, so the kernel outlives its owner.
// clleak reports one leak, with the program and the context that it keeps alive.
#include "demo.hpp"
#include "kernels/vector_add.hpp"

namespace {

cl::Kernel load_kernel(const cl::Program& program) {
  cl_kernel created = clCreateKernel(program(), "vector_add", nullptr);
  // The fault: `created` is already ours, so this should be false.
  constexpr bool retain = true;
  return cl::Kernel(created, retain);
}

void describe_kernel() {
  const cl::Context context(demo::pick_device());
  const cl::Kernel kernel = load_kernel(demo::build(context, kernels::vector_add));
  std::cout << "vector_add takes " << kernel.getInfo<CL_KERNEL_NUM_ARGS>() << " arguments\n";
}

}  // namespace

int main() { return demo::run(describe_kernel); }
