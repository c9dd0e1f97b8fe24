// Multiply-adds in the precision REAL, on any GPU. Each thread keeps SUMS sums in registers.

// A constant factor leaves two registers to read. With three, bank conflicts cost 5% and more.
constexpr int FACTOR = 3;
// Terms are at most 5, so up to this many rounds every sum is exact in fp32.
constexpr u32 MAX_ROUNDS = 1 << 20;

__device__ u32 term(int sum) { return (threadIdx.x * 2654435761u >> sum % 30 & 3) + 2; }

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    burst(int duration_ns, SmTotals *totals, Span *spans) {
  REAL terms[SUMS], sums[SUMS];
#pragma unroll
  for (int i = 0; i < SUMS; i++) terms[i] = term(i), sums[i] = i;

  Recorder recorder;
  u32 rounds = 0;
  for (; recorder.has_time(duration_ns) && rounds < MAX_ROUNDS; rounds += ROUNDS)
    // An SM issues no more instructions than multiply-adds, so each of the loop's own costs one.
#pragma unroll 32
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
      for (int i = 0; i < SUMS; i++) sums[i] = fma(terms[i], (REAL)FACTOR, sums[i]);

#pragma unroll
  for (int i = 0; i < SUMS; i++) recorder.check(sums[i], (REAL)(i + FACTOR * rounds * (u32)terms[i]));
  recorder.save(totals, spans, 2ull * rounds);
}
