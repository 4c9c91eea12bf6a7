// Stands for JOCL, which has this package and a library with such a name.
package org.jocl;

public class CL {
  static {
    System.loadLibrary("JOCL_stub");
  }

  private static native long clCreateBufferNative(long context);

  public static long clCreateBuffer(long context) {
    return clCreateBufferNative(context);
  }
}
