// Renumbers a graph's vertices in falling order of degree. The Go side is
// gocore/internal/csr/hubs_first.go.
#include "ops/resident_arcs.cuh"

inline namespace go {

constexpr int32_t degree_classes = 64;

struct HubArcsArgs {
  GridLink grid;
  Rows rows;
  int64_t hub_degree;
};

struct HubArcs {
  int64_t count;
};

struct HubsFirstArgs {
  GridLink grid;
  Rows out;
  Rows in;
  Sweep sweep;
  uint32_t* class_sizes;  // cleared by Go
  int32_t* slots;         // the new number of each vertex
  int32_t* order;         // the vertex in each slot
  int64_t* offsets;       // these three are the renumbered form of `in`
  int32_t* targets;
  void* weights;
};

}  // namespace go

namespace {

// Takes a place in the class of a vertex's degree, with one atomic for each class in the warp.
__device__ uint32_t join_class(const HubsFirstArgs& args, int32_t vertex) {
  const Warp warp = this_warp();
  const bool exists = vertex < args.out.vertex_count;
  const int32_t degree_class = exists ? __clzll(row_of(args.out, vertex).size()) - 1 : none;
  const uint32_t alike = warp.match_any(degree_class);
  uint32_t first = 0;
  if (exists && count_lower_lanes(alike) == 0)
    first = atomicAdd(&args.class_sizes[degree_class], __popc(alike));
  return warp.shfl(first, __ffs(alike) - 1) + count_lower_lanes(alike);
}

}  // namespace

// Reports how many arcs leave vertices whose degree is above hub_degree.
GRID_KERNEL(1024, 1) count_hub_arcs(const __grid_constant__ HubArcsArgs args) {
  Grid grid(args.grid);
  int64_t count = 0;
  for (const int64_t vertex : each(args.rows.vertex_count)) {
    const int64_t degree = row_of(args.rows, vertex).size();
    if (degree > args.hub_degree) count += degree;
  }
  grid.report(HubArcs{grid.reduce(count, cg::plus<int64_t>())});
}

GRID_KERNEL(1024, 1) hubs_first(const __grid_constant__ HubsFirstArgs args) {
  Grid grid(args.grid);
  for (const int32_t vertex : each_by_warp(args.out.vertex_count)) join_class(args, vertex);
  grid.sync();
  grid.accumulate(args.class_sizes, degree_classes);
  for (const int32_t vertex : each_by_warp(args.out.vertex_count)) {
    const uint32_t slot = join_class(args, vertex);
    if (vertex < args.out.vertex_count) args.slots[vertex] = slot, args.order[slot] = vertex;
  }
  grid.sync();

  const Rows& in = args.in;
  grid.scan(
      in.vertex_count, [&](int64_t slot) { return row_of(in, args.order[slot]).size(); },
      [&](int64_t slot, uint64_t first) { args.offsets[slot] = first; });
  if (thread_rank() == 0) args.offsets[in.vertex_count] = in.arc_count;
  grid.sync();

  struct Moved {
    int64_t index;
    int32_t target;
    double weight;
  };
  const auto move = [&](const Arc& arc) {
    const int64_t shift = args.offsets[args.slots[arc.source]] - in.offsets[arc.source];
    return Moved{arc.index() + shift, args.slots[arc.target], arc.weight()};
  };
  ResidentArcs(in, in, args.sweep, grid)
      .for_rows([](int32_t) { return true; }, move,
                [&](const Moved& arc) {
                  __stcs(args.targets + arc.index, arc.target);
                  set_weight(args.weights, in.weight_type, arc.index, arc.weight);
                });
}
