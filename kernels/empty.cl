// Costs only its launch.
kernel void empty(global int* unused) {}
