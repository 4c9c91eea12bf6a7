// Through JNA. The argument is the number of buffers to leak.
import com.sun.jna.Library;
import com.sun.jna.Native;

public class Jna {
  interface OpenCl extends Library {
    long clCreateContextFromType(long properties, long type, long callback, long data, long status);
    long clCreateBuffer(long context, long flags, long bytes, long host, long status);
    int clReleaseMemObject(long buffer);
    int clReleaseContext(long context);
  }

  static final OpenCl cl = Native.load("libOpenCL.so.1", OpenCl.class);

  static void cache(long context) {
    cl.clCreateBuffer(context, 0, 64, 0, 0); // at: cache
  }

  static void load(long context) {
    cl.clReleaseMemObject(cl.clCreateBuffer(context, 0, 128, 0, 0));
  }

  public static void main(String[] arguments) {
    long context = cl.clCreateContextFromType(0, 0xFFFFFFFFL, 0, 0, 0);
    for (int i = Integer.parseInt(arguments[0]); i > 0; --i) {
      load(context);
      cache(context); // at: main
    }
    cl.clReleaseContext(context);
  }
}
