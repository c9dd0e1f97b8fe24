// Prepended to each kernel. One block runs on each SM. Its warps work in short laps until the
// burst's time is up, then add their work, errors and pauses to the SM's totals.
// builds.py defines THREADS, ROUNDS (in a lap), MAX_SMS and each kernel's own sizes.

using u32 = unsigned;
using u64 = unsigned long long;

// Far longer than a lap, and far shorter than the 2 ms for which a neighbour gets the GPU.
constexpr int PAUSE_NS = 250000;

struct SmTotals {
  u64 operations, checked, wrong, cycles, nanoseconds, paused_ns;
};

// When one block ran, by the device's timer. It is written to the host's memory.
struct Span {
  u32 began_ns, ended_ns;
};

__device__ u32 now_ns() {
  u32 time;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time));
  return time;
}

__device__ u32 sm_id() {
  u32 id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

__device__ u32 lane() { return threadIdx.x % 32; }
__device__ u32 warp() { return threadIdx.x / 32; }

// When and where the block began, and how long after that any of its warps last ended a lap.
__shared__ u32 began_ns, began_cycle, began_on_sm;
__shared__ int progress_ns;

// One thread's counts for a burst.
struct Recorder {
  u32 checked = 0, wrong = 0, paused_ns = 0;

  __device__ Recorder() {
    if (threadIdx.x == 0)
      began_ns = now_ns(), began_cycle = clock(), began_on_sm = sm_id(), progress_ns = 0;
    __syncthreads();
  }

  // Marks the start of a lap, and says whether there is time for it.
  __device__ bool has_time(int duration_ns) {
    const int ns = now_ns() - began_ns;
    if (lane() == 0) {
      // One warp may starve while others work, so only a wait of the whole block is a pause.
      const int waited_ns = ns - atomicMax(&progress_ns, ns);
      if (waited_ns > PAUSE_NS) paused_ns += waited_ns;
    }
    return __all_sync(~0u, (u32)ns < duration_ns);
  }

  template <typename T> __device__ void check(T result, T expected) {
#ifdef FLIP_ON_SM  // for the test that this check can fail
    if (sm_id() == FLIP_ON_SM && threadIdx.x == 77 && checked == 3) *(char *)&result ^= 1;
#endif
    wrong += result != expected;
    checked++;
  }

  // Only work whose result was checked is counted.
  __device__ void save(SmTotals *totals, Span *spans, u64 operations_per_result) {
    SmTotals &row = totals[sm_id() % MAX_SMS];
    if (wrong) atomicAdd(&row.wrong, (u64)wrong);
    for (int distance = 16; distance; distance /= 2)
      checked += __shfl_down_sync(~0u, checked, distance);
    if (lane() == 0) {
      atomicAdd(&row.operations, checked * operations_per_result);
      atomicAdd(&row.checked, (u64)checked);
      atomicAdd(&row.paused_ns, (u64)paused_ns);
    }
    __syncthreads();
    if (threadIdx.x == 0) spans[blockIdx.x] = {began_ns, now_ns()};
    // After a pause the block may be on another SM, whose cycle counter differs.
    if (threadIdx.x == 0 && sm_id() == began_on_sm) {
      atomicAdd(&row.cycles, (u64)((u32)clock() - began_cycle));
      atomicAdd(&row.nanoseconds, (u64)(now_ns() - began_ns));
    }
  }
};
