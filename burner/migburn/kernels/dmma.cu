// fp64 on the tensor cores. Sixteen warps each keep a 32 x 16 part of the product, and its
// operands, in registers. TILE_ROWS is 8 for Ampere's instruction, and 16 for Hopper's.

constexpr int ROW_TILES = 2, COLUMN_TILES = 2;
static_assert(K == 16);

__device__ __forceinline__ void multiply_add(double (&d)[4], double (&a)[8], double (&b)[4]) {
#if TILE_ROWS == 16
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, "
               "{%4,%5,%6,%7,%8,%9,%10,%11}, {%12,%13,%14,%15}, {%0,%1,%2,%3};"
               : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]),
                 "d"(a[7]), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
#else
#pragma unroll
  for (int i = 0; i < 8; i++)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(d[i % 2 * 2]), "+d"(d[i % 2 * 2 + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
#endif
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    burst(int duration_ns, SmTotals *totals, Span *spans, const double *operands,
          const float *product) {
  const int row = warp() % 2 * 32, column = warp() / 2 * 16;
  const double *mine = operands + lane() / 4 * K + lane() % 4;

  double a[ROW_TILES][8], b[COLUMN_TILES][4];
#pragma unroll
  for (int i = 0; i < ROW_TILES * 8; i++)
    a[i / 8][i % 8] = mine[(row + i / 8 * 16 + i % 2 * 8) * K + i % 8 / 2 * 4];
#pragma unroll
  for (int j = 0; j < COLUMN_TILES * 4; j++)
    b[j / 4][j % 4] = mine[(M + column + j / 4 * 8) * K + j % 4 * 4];

  double d[ROW_TILES][COLUMN_TILES][4] = {};
  ProductRecorder recorder;
  for (; recorder.continues(duration_ns); recorder.rounds += ROUNDS)
#pragma unroll 4
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
      for (int i = 0; i < ROW_TILES; i++)
#pragma unroll
        for (int j = 0; j < COLUMN_TILES; j++) multiply_add(d[i][j], a[i], b[j]);

#pragma unroll
  for (int i = 0; i < ROW_TILES; i++)
#pragma unroll
    for (int j = 0; j < COLUMN_TILES; j++)
      recorder.check_tile(d[i][j], product, row + 16 * i, column + 8 * j);
  recorder.save(totals, spans);
}
