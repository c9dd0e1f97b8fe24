// fp16 on the tensor cores of any GPU from Volta on: wmma leaves the instruction, and which thread
// holds which value, to the compiler. Sixteen warps each keep a 32 x 32 part of the product.

constexpr int TILES = 2, STEPS = K / 16;

#define EIGHT(kind, x) \
  kind(x[0]), kind(x[1]), kind(x[2]), kind(x[3]), kind(x[4]), kind(x[5]), kind(x[6]), kind(x[7])
#define LOAD(matrix, type, kind, fragment, address, stride)                               \
  asm("wmma.load." matrix ".sync.aligned.m16n16k16." type " {%0,%1,%2,%3,%4,%5,%6,%7}, " \
      "[%8], %9;" : EIGHT(kind, fragment) : "l"(address), "r"(stride))

__device__ __forceinline__ void multiply_add(float (&d)[8], const u32 (&a)[8], const u32 (&b)[8]) {
  asm volatile("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, "
               "{%8,%9,%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19,%20,%21,%22,%23}, "
               "{%0,%1,%2,%3,%4,%5,%6,%7};"
               : EIGHT("+f", d)
               : EIGHT("r", a), EIGHT("r", b));
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    burst(int duration_ns, SmTotals *totals, Span *spans, const short *operands,
          const float *product) {
  const int row = warp() % 2 * 32, column = warp() / 2 * 32;

  u32 a[STEPS][TILES][8], b[STEPS][TILES][8];
#pragma unroll
  for (int k = 0; k < STEPS; k++)
#pragma unroll
    for (int i = 0; i < TILES; i++) {
      LOAD("a.row", "f16", "=r", a[k][i], operands + (row + 16 * i) * K + 16 * k, K);
      LOAD("b.col", "f16", "=r", b[k][i], operands + (M + column + 16 * i) * K + 16 * k, K);
    }

  float d[TILES][TILES][8] = {};
  ProductRecorder recorder;
  for (; recorder.continues(duration_ns); recorder.rounds += ROUNDS)
#pragma unroll 2
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
      for (int k = 0; k < STEPS; k++)
#pragma unroll
        for (int i = 0; i < TILES; i++)
#pragma unroll
          for (int j = 0; j < TILES; j++) multiply_add(d[i][j], a[k][i], b[k][j]);

#pragma unroll
  for (int i = 0; i < TILES; i++)
#pragma unroll
    for (int j = 0; j < TILES; j++) {
      float tile[8];
      LOAD("c.row", "f32", "=f", tile, product + (row + 16 * i) * N + column + 16 * j, N);
#pragma unroll
      for (int each = 0; each < 8; each++) recorder.check_sum(d[i][j][each], tile[each]);
    }
  recorder.save(totals, spans);
}
