// Any GPU. Each warp reads its own chunks of the buffer, round and round, so no read finds what
// another left in the cache. The four parts of each 16-byte word XOR to the word's index.

constexpr int WORDS_PER_CHUNK = 32 * ROUNDS;

extern "C" __global__ void fill(uint4 *buffer, u32 words) {
  for (u32 i = blockIdx.x * THREADS + threadIdx.x; i < words; i += gridDim.x * THREADS) {
    const u32 x = i * 2654435761u, y = x * 2246822519u + 1, z = y * 3266489917u + 1;
    buffer[i] = {x, y, z, x ^ y ^ z ^ i};
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    burst(int duration_ns, SmTotals *totals, Span *spans, const uint4 *buffer, u32 words) {
  const u32 first = (blockIdx.x * THREADS / 32 + warp()) * WORDS_PER_CHUNK + lane();
  const u32 stride = gridDim.x * THREADS * ROUNDS;

  Recorder recorder;
  for (u32 at = first; recorder.has_time(duration_ns); at += stride) {
    if (at >= words) at = first;
    uint4 read[ROUNDS];
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) read[i] = __ldcs(buffer + at + 32 * i);
#pragma unroll
    for (int i = 0; i < ROUNDS; i++)
      recorder.check(read[i].x ^ read[i].y ^ read[i].z ^ read[i].w, at + 32 * i);
  }
  recorder.save(totals, spans, sizeof(uint4));
}
