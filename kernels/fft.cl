// The even (phase 0) or odd (phase 1) samples.
kernel void decimate(global const float2* signal, global float2* part, int phase) {
  const size_t i = get_global_id(0);
  part[i] = signal[2 * i + phase];
}

// Joins the spectra of the even and the odd samples.
kernel void butterfly(global const float2* even, global const float2* odd,
                      global float2* spectrum) {
  const size_t i = get_global_id(0);
  const size_t middle = get_global_size(0);
  const float angle = -M_PI_F * i / middle;
  const float2 turn = (float2)(cos(angle), sin(angle));
  const float2 turned =
      (float2)(turn.x * odd[i].x - turn.y * odd[i].y, turn.x * odd[i].y + turn.y * odd[i].x);
  spectrum[i] = even[i] + turned;
  spectrum[i + middle] = even[i] - turned;
}
