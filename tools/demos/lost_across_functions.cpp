// A recursive FFT returns a new buffer from each level, and its callers never release them. clleak
// reports one leak for the line, not one for each path of the recursion.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "demo.hpp"
#include "kernels/fft.hpp"

namespace {

using Sample = std::complex<float>;

class Fft {
 public:
  // Returns a new buffer, which the caller must release.
  // NOLINTNEXTLINE(misc-no-recursion): the point of the demo
  cl_mem transform(const cl::Buffer& signal, std::size_t size) {
    const std::size_t bytes = size * sizeof(Sample);
    cl_mem spectrum = clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    if (size == 1) {
      queue.enqueueCopyBuffer(signal, borrow(spectrum), 0, 0, bytes);
      return spectrum;
    }
    // The fault: nothing releases these two.
    cl_mem even = transform(every_other(signal, size, 0), size / 2);
    cl_mem odd = transform(every_other(signal, size, 1), size / 2);
    butterfly_(launch(size / 2), borrow(even), borrow(odd), borrow(spectrum));
    return spectrum;
  }

  cl::Device device = demo::pick_device();
  cl::Context context{device};
  cl::CommandQueue queue{context, device};

 private:
  static cl::Buffer borrow(cl_mem buffer) { return cl::Buffer(buffer, true); }

  // One work-group size throughout, so that each kernel is compiled once.
  cl::EnqueueArgs launch(std::size_t items) { return {queue, cl::NDRange(items), cl::NDRange(1)}; }

  cl::Buffer every_other(const cl::Buffer& signal, std::size_t size, int phase) {
    cl::Buffer part(context, CL_MEM_READ_WRITE, size / 2 * sizeof(Sample));
    decimate_(launch(size / 2), signal, part, phase);
    return part;
  }

  cl::Program program_ = demo::build(context, kernels::fft);
  cl::KernelFunctor<cl::Buffer, cl::Buffer, int> decimate_{program_, "decimate"};
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer> butterfly_{program_, "butterfly"};
};

void find_the_tone() {
  constexpr std::size_t size = 256;
  constexpr float tone = 5;
  std::vector<Sample> samples(size);
  for (std::size_t i = 0; i < size; ++i) {
    samples[i] =
        std::polar(1.0F, 2 * std::numbers::pi_v<float> * tone * static_cast<float>(i) / size);
  }

  Fft fft;
  const cl::Buffer signal(fft.queue, samples.begin(), samples.end(), true);
  const cl::Buffer spectrum(fft.transform(signal, size));
  fft.queue.enqueueReadBuffer(spectrum, CL_TRUE, 0, size * sizeof(Sample), samples.data());

  const auto loudest =
      std::ranges::max_element(samples, {}, [](Sample bin) { return std::abs(bin); });
  std::cout << "the loudest frequency is " << loudest - samples.begin() << '\n';
}

}  // namespace

int main() { return demo::run(find_the_tone); }
