// Weak components by sampling union-find. The method is described in gocore/graph/components.go.
#include "graph/afforest.cuh"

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

// The higher of two neighbours that is below a vertex, or the vertex itself.
__device__ int32_t nearest_below(int32_t vertex, int32_t first, int32_t second) {
  const int32_t nearest = max(first < vertex ? first : none, second < vertex ? second : none);
  return nearest == none ? vertex : nearest;
}

// Each lane has a vertex and its parent. Returns its first ancestor that is a root or not the
// warp's.
__device__ int32_t climb_within_warp(int32_t vertex, int32_t parent) {
  const Warp warp = this_tile<warp_lanes>();
  const int32_t lowest = vertex - warp.thread_rank();
  for (int reach = 1; reach < warp_lanes; reach *= 2) {
    const int32_t above = warp.shfl(parent, parent % warp_lanes);
    if (parent >= lowest) parent = above;
  }
  return parent;
}

// Where ids follow the geometry, neighbouring lanes mostly have the same two sets to unite.
__device__ void unite_by_warp(int32_t* labels, int32_t a, int32_t b, bool wanted) {
  const Warp warp = this_tile<warp_lanes>();
  const uint64_t sets = wanted ? pack(labels[a], labels[b]) : 0;
  const bool repeated =
      warp.shfl(sets, (warp.thread_rank() - 1) % warp_lanes) == sets && warp.thread_rank() > 0;
  if (wanted && !repeated) unite(labels, high_half(sets), low_half(sets));
}

}  // namespace

GRID_KERNEL(1024, 2) weak_components(const __grid_constant__ WeakComponentsArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.out;
  int32_t* labels = args.labels;
  // Pointing at a lower neighbour is a union that needs no atomic.
  for (const int32_t vertex : each_by_warp(rows.vertex_count)) {
    const int32_t first = neighbour(rows, vertex, 0), second = neighbour(rows, vertex, 1);
    const int32_t parent = climb_within_warp(vertex, nearest_below(vertex, first, second));
    if (vertex < rows.vertex_count) labels[vertex] = parent;
  }
  grid.sync();
  for (const int32_t vertex : each_by_warp(rows.vertex_count)) {
    const int32_t first = neighbour(rows, vertex, 0), second = neighbour(rows, vertex, 1);
    const int32_t joined = nearest_below(vertex, first, second);
    unite_by_warp(labels, vertex, first, first != vertex && first != joined);
    unite_by_warp(labels, vertex, second, second != vertex && second != joined);
  }
  grid.sync();
  const uint32_t roots = flatten(grid, labels, rows.vertex_count);
  if (roots == 1 || rows.arc_count == 0) return grid.report(Outcome::done, roots);

  const int32_t giant = args.symmetric ? commonest_label(rows, labels) : none;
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
  grid.report(Outcome::done, flatten(grid, labels, rows.vertex_count));
}
