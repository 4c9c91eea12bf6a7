// Short, but longer than it takes to enqueue. The steps depend on each other, so the compiler
// cannot shorten the loop.
kernel void random_walk(global uint* states, int steps) {
  uint state = states[get_global_id(0)];
  for (int step = 0; step < steps; ++step) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
  }
  states[get_global_id(0)] = state;
}
