// What every kernel needs: how it is declared, how it loops and how it reports back.
//
// Declarations inside `inline namespace go` are translated into Go. They are limited to plain
// structs, 32-bit enums and integer constants.
#pragma once

#include <cstdint>

// `threads` is the block size, and `blocks` how many should fit on a multiprocessor.
#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)
// A kernel that is launched cooperatively and may use Grid.
#define GRID_KERNEL(threads, blocks) KERNEL(threads, blocks)

inline namespace go {

enum class Outcome : int32_t { done, bad_input, over_budget, cancelled, paused };

// Page-locked host memory that both sides can see, so that a report needs no copy.
struct Mailbox {
  int32_t cancel;
  Outcome outcome;
  uint64_t report[6];  // holds a struct of the kernel's choice
};

// An array of 32-bit or of 64-bit integers.
struct Integers {
  const void* data;
  bool wide;
};

// An array of 32-bit or of 64-bit floats.
struct Reals {
  const void* data;
  bool wide;
};

}  // namespace go

constexpr int32_t none = -1;
// The same bits. As an unsigned number it is above every position, which suits a minimum.
constexpr uint32_t unsigned_none = UINT32_MAX;
constexpr int warp_lanes = 32;

__device__ inline int64_t at(Integers array, int64_t i) {
  return array.wide ? static_cast<const int64_t*>(array.data)[i]
                    : static_cast<const int32_t*>(array.data)[i];
}

__device__ inline double at(Reals array, int64_t i) {
  return array.wide ? static_cast<const double*>(array.data)[i]
                    : static_cast<const float*>(array.data)[i];
}

// The indices first, first + step, ... below limit, for range-based loops.
struct Strided {
  int64_t first, limit, step;

  __device__ Strided begin() const { return *this; }
  __device__ Strided end() const { return *this; }
  __device__ bool operator!=(const Strided&) const { return first < limit; }
  __device__ void operator++() { first += step; }
  __device__ int64_t operator*() const { return first; }
};

__device__ inline int64_t thread_rank() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline int64_t thread_count() {
  return int64_t{gridDim.x} * blockDim.x;
}

// This thread's part of [0, count).
__device__ inline Strided each(int64_t count) {
  return {thread_rank(), count, thread_count()};
}

// How many indices each(count) gives to the blocks before this one.
__device__ inline int64_t taken_by_lower_blocks(int64_t count) {
  const int64_t lower_threads = int64_t{blockIdx.x} * blockDim.x;
  return count / thread_count() * lower_threads + min(count % thread_count(), lower_threads);
}

// Like each(), but whole warps stay in the loop together, so indices may pass the count.
__device__ inline Strided each_by_warp(int64_t count) {
  return each((count + warp_lanes - 1) / warp_lanes * warp_lanes);
}

// Every lane of a warp gets the same indices of [0, count), for work that a warp does together.
__device__ inline Strided each_for_warp(int64_t count) {
  return {thread_rank() / warp_lanes, count, thread_count() / warp_lanes};
}

// A run of consecutive indices.
struct Span {
  int64_t first, limit;

  __device__ int64_t size() const { return limit - first; }

  // This thread's part, when a whole block walks the span.
  __device__ Strided by_thread() const { return {first + threadIdx.x, limit, blockDim.x}; }
};

// This block's part of [0, count). Blocks own their parts in ascending order.
__device__ inline Span block_share(int64_t count) {
  const int64_t size = (count + gridDim.x - 1) / gridDim.x;
  return {min(size * blockIdx.x, count), min(size * (blockIdx.x + 1), count)};
}

// The first index below count that is not before(index), or count. Those that are must come first.
template <class Before>
__device__ int64_t partition_point(int64_t count, Before before) {
  int64_t low = 0;
  while (low < count) {
    const int64_t middle = (low + count) / 2;
    if (before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// The number of ascending values that are below `value`.
template <class T>
__device__ int64_t count_below(const T* values, int64_t count, T value) {
  return partition_point(count, [&](int64_t i) { return values[i] < value; });
}

// Reads what other blocks may be writing at this moment, bypassing the incoherent L1 cache.
template <class T>
__device__ T fresh(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

// CUDA spells its 64-bit atomics with a type that is not uint64_t.
__device__ inline uint64_t atomic_add(uint64_t& target, uint64_t value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(&target), value);
}

__device__ inline void atomic_max(uint64_t& target, uint64_t value) {
  atomicMax(reinterpret_cast<unsigned long long*>(&target), value);
}

__device__ inline uint64_t atomic_cas(uint64_t& target, uint64_t expected, uint64_t value) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(&target), expected, value);
}

// Two numbers in one word that compares by `high` first.
__device__ inline uint64_t pack(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32 | low;
}

__device__ inline uint32_t high_half(uint64_t word) {
  return word >> 32;
}

__device__ inline uint32_t low_half(uint64_t word) {
  return word;
}

// Maps floats to integers in the same order. Adding zero turns -0 into 0.
__device__ inline uint64_t ordered_bits(double value) {
  const int64_t bits = __double_as_longlong(value + 0.0);
  return bits ^ (bits >> 63 | INT64_MIN);
}

__device__ inline uint32_t ordered_bits(float value) {
  const int32_t bits = __float_as_int(value + 0.0f);
  return bits ^ (bits >> 31 | INT32_MIN);
}

// The finaliser of SplitMix64.
__device__ inline uint64_t scramble(uint64_t z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

// Combines values in a reduction by keeping the larger.
struct Larger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

struct Smaller {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return b < a ? b : a;
  }
};
