// Through the foreign function API of JDK 22 and later. The argument is plain, virtual or critical.
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

public class Panama {
  static final SymbolLookup loader = SymbolLookup.libraryLookup(
      System.getProperty("os.name").startsWith("Windows") ? "OpenCL.dll" : "libOpenCL.so.1",
      Arena.global());
  static volatile Object garbage;

  // Each function here takes at most five integers or pointers, and ignores any further ones.
  static MethodHandle link(String name, Linker.Option... options) {
    return Linker.nativeLinker().downcallHandle(loader.find(name).orElseThrow(),
        FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
        options);
  }

  static void leak(MethodHandle create, long context) {
    try {
      for (int i = 0; i < 20000; ++i) {
        garbage = new byte[10000];
        long buffer = (long) create.invokeExact(context, 0L, 64L, 0L, 0L); // at: leak
      }
    } catch (Throwable error) {
      throw new AssertionError(error);
    }
  }

  public static void main(String[] arguments) throws Throwable {
    long context = (long) link("clCreateContextFromType").invokeExact(0L, 0xFFFFFFFFL, 0L, 0L, 0L);
    MethodHandle create = arguments[0].equals("critical")
        ? link("clCreateBuffer", Linker.Option.critical(false))
        : link("clCreateBuffer");
    Thread.ofPlatform().daemon().start(() -> {
      while (true) {
        garbage = new byte[100000];
      }
    });
    Thread.Builder thread = arguments[0].equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform();
    thread.start(() -> leak(create, context)).join();
    long status = (long) link("clReleaseContext").invokeExact(context, 0L, 0L, 0L, 0L);
  }
}
