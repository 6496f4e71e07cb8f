// Weak components by sampling union-find. The method is described in gocore/graph/components.go.
#include "rows.cuh"
#include "union_find.cuh"

inline namespace go {

struct WeakComponentsArgs {
  GridLink grid;
  Rows out;
  PieceList hubs;
  int32_t* labels;
  bool symmetric;
};

}  // namespace go

namespace {

// The vertex at a place in a row, or the row's own if there is none.
__device__ int32_t neighbour(const Rows& rows, int32_t vertex, int place) {
  const Span row = row_of(rows, vertex);
  const int64_t arc = row.first + place;
  return arc < row.limit && is_kept(rows, arc) ? rows.targets[arc] : vertex;
}

// The commonest label among a few vertices that have arcs. Every warp draws the same sample.
__device__ int32_t commonest_label(const WeakComponentsArgs& args) {
  const Warp warp = this_tile<warp_lanes>();
  const int64_t arc = scramble(warp.thread_rank() + 1) % args.out.arc_count;
  const int32_t label = args.labels[target_of(args.out, arc)];
  const uint64_t tally = pack(__popc(warp.match_any(label)), label);
  return low_half(cg::reduce(warp, tally, [](uint64_t a, uint64_t b) { return max(a, b); }));
}

}  // namespace

GRID_KERNEL(1024, 2) weak_components(const __grid_constant__ WeakComponentsArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.out;
  int32_t* labels = args.labels;
  for (const int32_t vertex : each(rows.vertex_count)) {
    labels[vertex] = min(vertex, neighbour(rows, vertex, 0));
  }
  grid.sync();
  for (const int32_t vertex : each(rows.vertex_count)) {
    const int32_t first = neighbour(rows, vertex, 0), second = neighbour(rows, vertex, 1);
    if (first > vertex) unite(labels, vertex, first);
    if (second != vertex) unite(labels, vertex, second);
  }
  grid.sync();
  uint32_t roots = 0;
  for (const int32_t vertex : each(rows.vertex_count)) {
    roots += point_at_root(labels, vertex) == vertex;
  }
  roots = grid.reduce(roots, cg::plus<uint32_t>());
  if (roots == 1 || rows.arc_count == 0) return grid.report(Outcome::done, roots);

  const int32_t giant = args.symmetric ? commonest_label(args) : none;
  grid.sync();  // The sample must be drawn before any label changes.
  for_arcs(
      rows, args.hubs, grid,
      [&](int32_t vertex) {
        if (labels[vertex] == giant) return Span{};
        const Span row = row_of(rows, vertex);
        return Span{min(row.first + 2, row.limit), row.limit};
      },
      [&](int32_t vertex, int64_t arc) { unite(labels, vertex, target_of(rows, arc)); });
  grid.sync();
  roots = 0;
  for (const int32_t vertex : each(rows.vertex_count)) {
    roots += point_at_root(labels, vertex) == vertex;
  }
  grid.report(Outcome::done, grid.reduce(roots, cg::plus<uint32_t>()));
}
