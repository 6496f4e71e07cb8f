// The steps that both kernels for weak components take.
#pragma once

#include "ops/rows.cuh"
#include "ops/union_find.cuh"

// Points every vertex at its root, and counts the roots. All unions must have passed a barrier.
__device__ inline uint32_t flatten(Grid& grid, int32_t* labels, int32_t vertex_count) {
  uint32_t roots = 0;
  for (const int32_t vertex : each(vertex_count)) roots += point_at_root(labels, vertex) == vertex;
  return grid.reduce(roots, cg::plus<uint32_t>());
}

// The commonest label among the sources of a few arcs. Every warp draws the same sample.
__device__ inline int32_t commonest_label(const Rows& rows, const int32_t* labels) {
  const Warp warp = this_tile<warp_lanes>();
  const int32_t label = labels[source_of(rows, scramble(warp.thread_rank() + 1) % rows.arc_count)];
  const uint64_t tally = pack(__popc(warp.match_any(label)), label);
  return low_half(cg::reduce(warp, tally, [](uint64_t a, uint64_t b) { return max(a, b); }));
}
