// Weak components by sampling union-find. The method is described in gocore/graph/components.go.
#include "afforest.cuh"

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
