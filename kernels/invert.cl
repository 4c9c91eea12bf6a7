kernel void invert(read_only image2d_t input, write_only image2d_t output) {
  const int2 place = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(output, place, 1.0f - read_imagef(input, place));
}
