// Through native methods of its own, in glue.c. The argument names the case.
import java.lang.ref.Cleaner;

public class Jni {
  static native long context();
  static native void releaseContext(long context);
  static native long create(long context);
  static native void release(long buffer);
  static native long createFrom(long context, byte[] pinned);
  static native void filter(long context);
  static native void leakOnNativeThread(long context);

  record Handle(long address) {}

  static final Cleaner cleaner = Cleaner.create();
  static final Object owner = new Object();

  static Cleaner.Cleanable owned(long context) {
    Handle buffer = new Handle(create(context)); // at: owned
    return cleaner.register(owner, () -> release(buffer.address()));
  }

  public static void main(String[] arguments) {
    System.loadLibrary("glue");
    long context = context();
    switch (arguments[0]) {
      case "leak" -> create(context); // at: leak
      case "pinned" -> createFrom(context, new byte[64]); // at: pinned
      case "filter" -> filter(context); // at: filter
      case "thread" -> leakOnNativeThread(context);
      case "binding" -> org.jocl.CL.clCreateBuffer(context); // at: binding
      case "cleaner" -> owned(context);
      case "cleaned" -> {
        owned(context).clean();
        create(context); // at: after clean
      }
      default -> release(create(context));
    }
    releaseContext(context);
  }
}
