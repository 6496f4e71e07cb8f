// The pairs of points within a radius. The rules are in gocore/hitgraph/radius.go.
#include "hitgraph/pair_list.cuh"
#include "ops/edge_order.cuh"

inline namespace go {

struct WithinArgs {
  GridLink grid;
  TreeQuery query;
  PairList pairs;
};

struct WriteIndexArgs {
  Rows rows;
  int64_t* edge_index;
};

}  // namespace go

namespace {

// A warp gathers neighbours in shared memory, so that it seldom has to reserve room in the list.
__device__ void list_neighbours(const WithinArgs& args, int32_t index, int32_t turn) {
  constexpr int buffer_size = 8 * warp_lanes;
  __shared__ int32_t buffers[searching_threads / warp_lanes][buffer_size];
  const Warp warp = this_warp();
  int32_t* buffer = buffers[warp.meta_group_rank()];
  int size = 0;
  const auto flush = [&] {
    warp.sync();
    append_pairs(args.pairs, args.query, index, size, [&](int64_t i) { return buffer[i]; });
    warp.sync();
    size = 0;
  };
  // A pair of the tree's own points need only be found from one of its ends.
  TreeSearch search(args.query, index, args.query.is_own ? turn + 1 : 0);
  search.for_neighbours<BoxOrder::by_place>([&](int32_t neighbour) {
    const uint32_t finding = warp.ballot(neighbour != none);
    if (neighbour != none) buffer[size + count_lower_lanes(finding)] = neighbour;
    size += __popc(finding);
    if (size + warp_lanes > buffer_size) flush();
    return true;
  });
  flush();
}

}  // namespace

GRID_KERNEL(256, 4) find_within(const __grid_constant__ WithinArgs args) {
  Grid grid(args.grid);
  if (thread_rank() == 0) *args.pairs.found = 0;
  for_queries(args.query, grid,
              [&](int32_t index, int32_t turn) { list_neighbours(args, index, turn); });
  grid.report(PairCount{*args.pairs.found});
}

KERNEL(256, 6) write_index(const __grid_constant__ WriteIndexArgs args) {
  for_arcs_in_order(args.rows, [&](int64_t arc, int32_t source) {
    if (source == none) return;
    args.edge_index[arc] = source;
    args.edge_index[args.rows.arc_count + arc] = args.rows.targets[arc];
  });
}
