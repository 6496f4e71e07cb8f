// The list in which a search collects pairs of neighbours, in no particular order.
#pragma once

#include "hitgraph/tree_search.cuh"

inline namespace go {

// Pairs beyond the capacity are only counted.
struct PairList {
  int32_t* sources;
  int32_t* targets;
  int64_t capacity;
  uint64_t* found;
};

struct PairCount {
  uint64_t pairs;
};

}  // namespace go

// A warp lists a query's pairs with neighbour_at(0) up to neighbour_at(count - 1). Lane i asks for
// neighbours i, i + 32 and so on. A pair of a tree's own points has its lower index first.
template <class NeighbourAt>
__device__ void append_pairs(const PairList& pairs, const TreeQuery& query, int32_t index,
                             int64_t count, NeighbourAt neighbour_at) {
  const Warp warp = this_warp();
  if (count == 0) return;
  uint64_t first = 0;
  if (warp.thread_rank() == 0) {
    first = atomic_add(*pairs.found, count);
    if (first > INT32_MAX) skip_remaining_queries(query);  // Go refuses so many edges.
  }
  first = warp.shfl(first, 0);
  for (const int64_t i : Strided{warp.thread_rank(), count, warp_lanes}) {
    if (first + i >= uint64_t(pairs.capacity)) break;
    const int32_t neighbour = neighbour_at(i);
    const bool swaps = query.is_own && neighbour < index;
    pairs.sources[first + i] = swaps ? neighbour : index;
    pairs.targets[first + i] = swaps ? index : neighbour;
  }
}
