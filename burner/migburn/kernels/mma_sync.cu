// fp16 on the tensor cores, from Ampere on. Sixteen warps each keep a 32 x 32 part of the product,
// and its operands, in registers.

constexpr int ROW_TILES = 2, COLUMN_TILES = 4, STEPS = K / 16;
constexpr int PAIRS_PER_ROW = K / 2;

__device__ __forceinline__ void multiply_add(float (&d)[4], const u32 (&a)[4], const u32 (&b)[2]) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    burst(int duration_ns, SmTotals *totals, Span *spans, const u32 *operands,
          const float *product) {
  const int row = warp() % 2 * 32, column = warp() / 2 * 32;
  const u32 *mine = operands + lane() / 4 * PAIRS_PER_ROW + lane() % 4;

  u32 a[STEPS][ROW_TILES][4], b[STEPS][COLUMN_TILES][2];
#pragma unroll
  for (int k = 0; k < STEPS; k++) {
#pragma unroll
    for (int i = 0; i < ROW_TILES * 4; i++)
      a[k][i / 4][i % 4] = mine[(row + i / 4 * 16 + i % 2 * 8) * PAIRS_PER_ROW + k * 8 + (i & 2) * 2];
#pragma unroll
    for (int j = 0; j < COLUMN_TILES * 2; j++)
      b[k][j / 2][j % 2] = mine[(M + column + j / 2 * 8) * PAIRS_PER_ROW + k * 8 + j % 2 * 4];
  }

  float d[ROW_TILES][COLUMN_TILES][4] = {};
  ProductRecorder recorder;
  for (; recorder.continues(duration_ns); recorder.rounds += ROUNDS)
#pragma unroll 8
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
      for (int k = 0; k < STEPS; k++)
#pragma unroll
        for (int i = 0; i < ROW_TILES; i++)
#pragma unroll
          for (int j = 0; j < COLUMN_TILES; j++) multiply_add(d[i][j], a[k][i], b[k][j]);

#pragma unroll
  for (int i = 0; i < ROW_TILES; i++)
#pragma unroll
    for (int j = 0; j < COLUMN_TILES; j++)
      recorder.check_tile(d[i][j], product, row + 16 * i, column + 8 * j);
  recorder.save(totals, spans);
}
