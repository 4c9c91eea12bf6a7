// A user's GoogleTest tests, of which one leaks.
#include <gtest/gtest.h>

#include <cstdlib>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "clleak/gtest.hpp"

namespace {

cl_context context = nullptr;

class WithContext : public testing::Environment {
  void SetUp() override {
    context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  }
  void TearDown() override { clReleaseContext(context); }
};

cl_mem new_buffer(size_t bytes) {
  return clCreateBuffer(context, 0, bytes, nullptr, nullptr);  // at: buffer
}

void die_with_a_buffer() {
  new_buffer(8);
  std::abort();
}

class Blur : public testing::TestWithParam<size_t> {};

TEST_P(Blur, Size) {
  cl_mem buffer = new_buffer(GetParam());
  clleak_name(buffer, "pixels");
  if (GetParam() != 13) clReleaseMemObject(buffer);
}
INSTANTIATE_TEST_SUITE_P(All, Blur, testing::Values(8, 13, 64));

TEST(BlurDeathTest, Aborts) { EXPECT_DEATH(die_with_a_buffer(), ""); }
TEST(Ending, Exits) {
  EXPECT_EXIT(std::exit(new_buffer(8) ? 3 : 4), testing::ExitedWithCode(3), "");
}

TEST(Misuse, DISABLED_ReleasesTwice) {
  cl_mem buffer = new_buffer(8);
  clReleaseMemObject(buffer);
  clReleaseMemObject(buffer);
}

TEST(Misuse, DISABLED_Crashes) { die_with_a_buffer(); }

}  // namespace

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  testing::AddGlobalTestEnvironment(new WithContext);
  return RUN_ALL_TESTS();
}
