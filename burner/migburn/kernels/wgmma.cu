// fp16 on Hopper's tensor cores. Two warpgroups each compute the whole product from shared
// memory, so that one feeds the tensor cores while the other waits.

constexpr int CHUNKS_PER_ROW = K * 2 / sizeof(uint4);

#define OUT4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define OUT16(i) OUT4(i), OUT4(i + 4), OUT4(i + 8), OUT4(i + 12)
#define OUT64(i) OUT16(i), OUT16(i + 16), OUT16(i + 32), OUT16(i + 48)

__device__ __forceinline__ void multiply_add(float (&d)[128], u64 a, u64 b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
      "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
      "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
      "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,"
      "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,"
      "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,"
      "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,"
      "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,"
      "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127},"
      "%128, %129, 1, 1, 1, 0, 0;"
      : OUT64(0), OUT64(64)
      : "l"(a), "l"(b));
}

// Addresses and strides are in 16-byte chunks.
__device__ u64 descriptor(const uint4 *matrix) {
  const u64 address = (__cvta_generic_to_shared(matrix) & 0x3FFFF) / sizeof(uint4);
  const u64 unused_leading_stride = 1, stride_of_8_rows = 8 * CHUNKS_PER_ROW, swizzle_128_bytes = 1;
  return address | unused_leading_stride << 16 | stride_of_8_rows << 32 | swizzle_128_bytes << 62;
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    burst(int duration_ns, SmTotals *totals, Span *spans, const uint4 *operands,
          const float *product) {
  __shared__ __align__(1024) uint4 swizzled[(M + N) * CHUNKS_PER_ROW];
#pragma unroll
  for (int i = threadIdx.x; i < (M + N) * CHUNKS_PER_ROW; i += THREADS)
    swizzled[i ^ (i / CHUNKS_PER_ROW % 8)] = operands[i];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();

  const u64 a = descriptor(swizzled), b = descriptor(swizzled + M * CHUNKS_PER_ROW);
  float d[128] = {};
  ProductRecorder recorder;
  asm volatile("wgmma.fence.sync.aligned;" : OUT64(0), OUT64(64)::"memory");
  // The warps of a warpgroup have to agree on the number of rounds.
  for (; __syncthreads_and(recorder.continues(duration_ns)); recorder.rounds += ROUNDS)
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
#pragma unroll
      for (int chunk = 0; chunk < CHUNKS_PER_ROW; chunk += 2) multiply_add(d, a + chunk, b + chunk);
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
    }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : OUT64(0), OUT64(64)::"memory");

#pragma unroll
  for (int tile = 0; tile < N / 8; tile++)
    recorder.check_tile(d + 4 * tile, product, warp() % 4 * 16, 8 * tile);
  recorder.save(totals, spans);
}
