// Shortest paths on a graph that is on the GPU.
#include "graph/near_far.cuh"

inline namespace go {

struct TightArcsArgs {
  GridLink grid;
  Rows out;
  PieceList hubs;
  Reals distances;
  uint32_t* tight;  // a bit for each arc, cleared by Go
};

}  // namespace go

namespace {

template <class Distance>
__device__ void search(const SsspArgs& args) {
  Grid grid(args.grid);
  NearFar<Distance> search(args);
  for (search.begin(grid); search.next(grid);) {
    for_listed_arcs(
        args.out, search.listed(), [&](int32_t vertex) { return search.distance_of(vertex); },
        [&](Distance from, int64_t arc) { search.relax(from, args.out, arc); });
  }
}

}  // namespace

GRID_KERNEL(1024, 1) sssp_uint32(const __grid_constant__ SsspArgs args) {
  search<uint32_t>(args);
}

GRID_KERNEL(1024, 1) sssp_float32(const __grid_constant__ SsspArgs args) {
  search<float>(args);
}

GRID_KERNEL(1024, 1) sssp_float64(const __grid_constant__ SsspArgs args) {
  search<double>(args);
}

// Marks the arcs that lie on a shortest path.
GRID_KERNEL(1024, 1) tight_arcs(const __grid_constant__ TightArcsArgs args) {
  Grid grid(args.grid);
  for_all_arcs(args.out, args.hubs, grid, [&](int32_t vertex, int64_t arc) {
    if (is_tight(args.distances, vertex, args.out, arc)) {
      atomicOr(&args.tight[arc / 32], 1u << arc % 32);
    }
  });
}
