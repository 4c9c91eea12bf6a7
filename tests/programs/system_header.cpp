// Its debug information says that it is a header of the system's.
#include <CL/cl.h>

#line 1 "/usr/include/imaging/buffer.hpp"
cl_mem header_buffer(cl_context context) {
  return clCreateBuffer(context, 0, 64, nullptr, nullptr);
}
