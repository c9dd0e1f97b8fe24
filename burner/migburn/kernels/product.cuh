// For the kernels that add A x B' to itself once a round. `operands` holds A's M rows, then B's
// N rows, of K values each, and `product` holds the host's A x B'.

struct ProductRecorder : Recorder {
  u32 rounds = 0;

  // Operands are -1, 0 or 1, so up to this many rounds every sum is exact in fp32.
  static constexpr u32 MAX_ROUNDS = (1 << 23) / K;

  __device__ bool continues(int duration_ns) { return has_time(duration_ns) && rounds < MAX_ROUNDS; }

  template <typename T> __device__ void check_sum(T sum, float product) {
    check(sum, (T)(product * rounds));
  }

  // A warp holds a 16 x 8 tile of sums, four a thread, alike for mma.sync and wgmma.
  template <typename T>
  __device__ void check_tile(const T *sums, const float *product, int row, int column) {
    product += (row + lane() / 4) * N + column + lane() % 4 * 2;
#pragma unroll
    for (int i = 0; i < 4; i++) check_sum(sums[i], product[i / 2 * 8 * N + i % 2]);
  }

  __device__ void save(SmTotals *totals, Span *spans) {
    Recorder::save(totals, spans, 2ull * K * rounds);
  }
};
