// What the examples share: a context and a queue on the first device, and one kernel.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define MiB ((size_t)1 << 20)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void set_up(void) {
  cl_platform_id platform = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
    fputs("there is no OpenCL device\n", stderr);
    exit(1);
  }
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
}

static inline void tear_down(void) {
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

// The kernel `scale` takes one buffer of floats. The caller releases it.
static inline cl_kernel build_kernel(void) {
  const char* source = "kernel void scale(global float* x) { x[get_global_id(0)] *= 2; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "scale", NULL);
  clReleaseProgram(program);
  return kernel;
}
