// Creates and releases a buffer under a stack of 20 frames, and prints the loop's time in seconds.
public class JavaLoop {
  static native long context();
  static native long create(long context);
  static native void release(long buffer);

  static void descend(int levels, long context, int passes) {
    if (levels > 1) {
      descend(levels - 1, context, passes);
      return;
    }
    for (int i = 0; i < passes; ++i) {
      release(create(context));
    }
  }

  public static void main(String[] arguments) {
    System.loadLibrary("java_loop");
    long context = context();
    int levels = 18; // with main and the native method, that makes 20
    descend(levels, context, 20000); // so that the methods are compiled
    long start = System.nanoTime();
    descend(levels, context, Integer.parseInt(arguments[0]));
    System.out.println((System.nanoTime() - start) / 1e9);
  }
}
