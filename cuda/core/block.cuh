// Operations of a whole block. Every thread of the block must reach each call.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "core/kernel.cuh"

namespace cg = cooperative_groups;

// As many bytes of shared memory as the launch asks for in cuda.Entry.
extern __shared__ float spare_shared_memory[];

template <int lanes>
using Tile = cg::thread_block_tile<lanes, cg::thread_block>;

template <int lanes>
__device__ Tile<lanes> this_tile() {
  return cg::tiled_partition<lanes>(cg::this_thread_block());
}

using Warp = Tile<warp_lanes>;

__device__ inline Warp this_warp() {
  return this_tile<warp_lanes>();
}

// The number of a ballot's lanes that are below this thread's.
__device__ inline int count_lower_lanes(uint32_t lanes) {
  return __popc(lanes & ((1u << threadIdx.x % warp_lanes) - 1));
}

// Calls serve(lane) with the whole warp, once for each lane that is `asking`.
template <class Serve>
__device__ void for_asking_lanes(bool asking, Serve serve) {
  for (uint32_t open = this_warp().ballot(asking); open; open &= open - 1) serve(__ffs(open) - 1);
}

// Combines every thread's value and gives all of them the result. T{} must be neutral.
template <class T, class Combine>
__device__ T block_reduce(T value, Combine combine) {
  __shared__ T of_warp[warp_lanes];
  const Warp warp = this_warp();
  value = cg::reduce(warp, value, combine);
  __syncthreads();  // The previous call may still be reading of_warp.
  if (warp.thread_rank() == 0) of_warp[warp.meta_group_rank()] = value;
  __syncthreads();
  const bool present = warp.thread_rank() < warp.meta_group_size();
  return cg::reduce(warp, present ? of_warp[warp.thread_rank()] : T{}, combine);
}

template <class T>
struct Prefix {
  T before, total;
};

// Sums the values of the lower threads, and of all.
template <class T>
__device__ Prefix<T> block_prefix(T value) {
  __shared__ T of_warp[warp_lanes];
  const Warp warp = this_warp();
  const T through = cg::inclusive_scan(warp, value);
  __syncthreads();  // The previous call may still be reading of_warp.
  if (warp.thread_rank() == warp_lanes - 1) of_warp[warp.meta_group_rank()] = through;
  __syncthreads();
  const T own = warp.thread_rank() < warp.meta_group_size() ? of_warp[warp.thread_rank()] : T{};
  const T warps = cg::inclusive_scan(warp, own);
  return {warp.shfl(warps - own, warp.meta_group_rank()) + through - value,
          warp.shfl(warps, warp_lanes - 1)};
}

// Reserves one place for each calling thread with a single atomic for the warp.
__device__ inline uint32_t reserve(uint32_t& size) {
  const auto callers = cg::coalesced_threads();
  uint32_t first = 0;
  if (callers.thread_rank() == 0) first = atomicAdd(&size, callers.size());
  return callers.shfl(first, 0) + callers.thread_rank();
}
