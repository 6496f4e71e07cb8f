// A stable radix sort for a cooperative grid.
#pragma once

#include "core/grid.cuh"

inline namespace go {

constexpr int32_t radix = 256;
constexpr int32_t max_sorting_warps = 8192;

// Keys with optional values, and as much room again.
struct Sortable {
  uint64_t* keys;
  uint64_t* spare_keys;
  double* values;  // or null
  double* spare_values;
  int64_t* bins;  // radix for each warp
  int64_t count;
};

}  // namespace go

// Each warp owns a run of the keys, and keeps a place for each digit in shared memory.
template <int block_warps>
__device__ void sort_by_digit(const Sortable& s, Grid& grid, int shift) {
  __shared__ int64_t all_places[block_warps][radix];
  const auto warp = this_tile<warp_lanes>();
  int64_t* places = all_places[warp.meta_group_rank()];
  const int64_t warps = min(thread_count() / warp_lanes, int64_t{max_sorting_warps});
  const int64_t own = thread_rank() / warp_lanes, run = (s.count + warps - 1) / warps;
  const int64_t first = min(own * run, s.count), limit = min(first + run, s.count);
  const Strided digits{warp.thread_rank(), own < warps ? radix : 0, warp_lanes};

  // Calls place(i, its place among the keys with its digit), in order.
  const auto sweep = [&](auto place) {
    warp.sync();
    for (int64_t base = first; base < limit; base += warp_lanes) {
      const int64_t i = base + warp.thread_rank();
      const int32_t digit = i < limit ? int32_t(s.keys[i] >> shift & (radix - 1)) : none;
      const uint32_t alike = warp.match_any(digit);
      const int earlier = count_lower_lanes(alike);
      if (digit != none) place(i, places[digit] + earlier);
      warp.sync();
      if (digit != none && earlier == 0) places[digit] += __popc(alike);
      warp.sync();
    }
  };
  for (const int64_t digit : digits) places[digit] = 0;
  sweep([](int64_t, int64_t) {});
  for (const int64_t digit : digits) s.bins[digit * warps + own] = places[digit];
  grid.sync();
  grid.accumulate(s.bins, radix * warps);
  for (const int64_t digit : digits) places[digit] = s.bins[digit * warps + own];
  sweep([&](int64_t from, int64_t to) {
    s.spare_keys[to] = s.keys[from];
    if (s.values) s.spare_values[to] = s.values[from];
  });
  grid.sync();
}

// Sorts keys that this thread or others have just written, and returns the arrays in their new
// roles. The bits below `first_bit` are ignored, and digits that all keys share are skipped.
template <int block_warps, int first_bit = 0>
__device__ Sortable sort(Sortable s, Grid& grid) {
  grid.sync();
  uint64_t varying = 0;
  for (const int64_t i : each(s.count)) varying |= s.keys[i] ^ s.keys[0];
  varying = grid.reduce(varying, cg::bit_or<uint64_t>());
  for (int shift = first_bit; shift < 64; shift += 8) {
    if (!(varying >> shift & (radix - 1))) continue;
    sort_by_digit<block_warps>(s, grid, shift);
    s = {s.spare_keys, s.keys, s.spare_values, s.values, s.bins, s.count};
  }
  return s;
}
