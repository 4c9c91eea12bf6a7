// Keeps memory in each frame: "native" through JNA, "direct" buffers, "arrays", or "nothing".
import com.sun.jna.Memory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

public class Heaps {
  static final int BYTES = 65536;

  static Object make(String sort) {
    if (sort.equals("direct")) return ByteBuffer.allocateDirect(BYTES);
    if (sort.equals("arrays")) return new byte[BYTES];
    if (!sort.equals("native")) return null;
    Memory memory = new Memory(BYTES); // at: memory
    memory.clear();
    return memory;
  }

  public static void main(String[] arguments) {
    long context = Jna.cl.clCreateContextFromType(0, 0xFFFFFFFFL, 0, 0, 0);
    List<Object> kept = new ArrayList<>();
    for (int frame = 0; frame < 1200; ++frame) {
      kept.add(make(arguments[0]));
      Jna.cl.clReleaseMemObject(Jna.cl.clCreateBuffer(context, 0, 128, 0, 0)); // at: frame
    }
    Jna.cl.clReleaseContext(context);
  }
}
