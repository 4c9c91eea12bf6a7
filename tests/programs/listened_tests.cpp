// A user's Catch2 tests, of which one leaks.
#if CATCH2_MAJOR_VERSION == 2
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#else
#include <catch2/catch_test_macros.hpp>
#endif

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "clleak/catch2.hpp"

namespace {

cl_mem new_buffer() {
  static cl_context context = [] {
    const clleak::IgnoreScope lives_to_the_end;
    return clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
  }();
  return clCreateBuffer(context, 0, 64, nullptr, nullptr);
}

}  // namespace

TEST_CASE("before") { CHECK(clReleaseMemObject(new_buffer()) == CL_SUCCESS); }

TEST_CASE("forgets a buffer") {
  SECTION("here") { CHECK(new_buffer() != nullptr); }
  SECTION("not here") { CHECK(clReleaseMemObject(new_buffer()) == CL_SUCCESS); }
}

TEST_CASE("after") {
  cl_mem buffer = nullptr;
  SECTION("outlives its section") { buffer = new_buffer(); }
  CHECK(clReleaseMemObject(buffer) == CL_SUCCESS);
}
