// Prepended to each kernel. A burst adds A x B' to itself `rounds` times on every SM, then
// compares each result with the host's. `operands` holds A's M rows, then B's N rows, in fp16.

using u32 = unsigned;
using u64 = unsigned long long;

constexpr int M = 64, N = 256, K = 64;
constexpr int LEDGER_ROWS = 1024;

struct LedgerRow {
  u64 checked, wrong, cycles, nanoseconds;
};

__device__ u64 now_ns() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ u32 sm_id() {
  u32 id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

// One thread's account of a burst.
struct Witness {
  u64 start_cycle = clock64(), start_ns = now_ns();
  u32 checked = 0, wrong = 0;

  // A warp holds a 16 x 8 tile of results, four a thread, alike for mma.sync and wgmma.
  __device__ void check_tile(const float *results, const float *expected, int row, int column) {
    const int lane = threadIdx.x % 32;
    expected += (row + lane / 4) * N + column + lane % 4 * 2;
#pragma unroll
    for (int i = 0; i < 4; i++) wrong += results[i] != expected[i / 2 * 8 * N + i % 2];
    checked += 4;
  }

  __device__ void enter(LedgerRow *ledger) {
    LedgerRow &row = ledger[sm_id() % LEDGER_ROWS];
    for (int distance = 16; distance; distance /= 2)
      checked += __shfl_down_sync(~0u, checked, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(&row.checked, (u64)checked);
    if (wrong) atomicAdd(&row.wrong, (u64)wrong);
    if (threadIdx.x == 0) {
      atomicAdd(&row.cycles, clock64() - start_cycle);
      atomicAdd(&row.nanoseconds, now_ns() - start_ns);
    }
  }
};
