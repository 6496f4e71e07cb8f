// Weak components by sampling union-find. The method is described in gocore/graph/components.go.
#include "ops/algorithm.cuh"
#include "ops/union_find.cuh"

inline namespace go {

struct ComponentsArgs {
  int32_t* labels;
  bool symmetric;
};

struct ComponentCount {
  uint32_t count;
};

}  // namespace go

namespace {

constexpr float sampled_share = 0.25;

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

// The lanes hold consecutive vertices and their parents. Each climbs until it reaches a root, or a
// vertex that belongs to another warp.
__device__ int32_t climb_within_warp(int32_t vertex, int32_t parent) {
  const Warp warp = this_warp();
  const int32_t lowest = vertex - warp.thread_rank();
  for (int reach = 1; reach < warp_lanes; reach *= 2) {
    const int32_t above = warp.shfl(parent, parent % warp_lanes);
    if (parent >= lowest) parent = above;
  }
  return parent;
}

// Where ids follow the geometry, neighbouring lanes mostly have the same two sets to unite. Only
// the first of such a run of lanes does it.
__device__ void unite_by_warp(int32_t* labels, int32_t a, int32_t b, bool wanted) {
  const Warp warp = this_warp();
  const uint64_t sets = wanted ? pack(labels[a], labels[b]) : 0;
  const bool repeated =
      warp.shfl(sets, (warp.thread_rank() - 1) % warp_lanes) == sets && warp.thread_rank() > 0;
  if (wanted && !repeated) unite(labels, high_half(sets), low_half(sets));
}

__device__ void unite_with_two_neighbours(const Rows& rows, int32_t* labels, Grid& grid) {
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
}

// The commonest label among the sources of a few arcs. Every warp draws the same sample.
__device__ int32_t commonest_label(const Rows& rows, const int32_t* labels) {
  const Warp warp = this_warp();
  const int32_t label = labels[source_of(rows, scramble(warp.thread_rank() + 1) % rows.arc_count)];
  return low_half(cg::reduce(warp, pack(__popc(warp.match_any(label)), label), Larger{}));
}

template <class Arcs>
struct Afforest {
  const ComponentsArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    bool united_all;
    int32_t giant;  // the label of the component whose rows are skipped, or none
  } progress{false, none};

  __device__ void unite_ends(const Arc& arc) const { unite(args.labels, arc.source, arc.target); }

  // A paged graph's sample is whole rows that are resident. They lead to most of the other
  // vertices, whose rows then need not be fetched: with half of the arcs resident, that is three
  // times as fast as one pass over the rest. A larger sample only pays where the host must gather.
  __device__ bool is_sampled(int32_t vertex) const {
    if constexpr (Arcs::paged) {
      const bool drawn = vertex % 61 * arcs.resident_share() < 61 * sampled_share;
      return arcs.is_resident(vertex) && (drawn || !arcs.reads_any_row());
    }
    return false;
  }

  __device__ void begin() const {
    if constexpr (Arcs::paged) {
      for (const int32_t vertex : each(arcs.rows.vertex_count)) args.labels[vertex] = vertex;
      arcs.for_resident_rows([&](int32_t vertex) { return is_sampled(vertex); },
                             [&](const Arc& arc) { unite_ends(arc); });
    } else {
      unite_with_two_neighbours(arcs.rows, args.labels, grid);
    }
  }

  __device__ bool next() {
    grid.sync();
    uint32_t roots = 0;
    for (const int32_t vertex : each(arcs.rows.vertex_count))
      roots += point_at_root(args.labels, vertex) == vertex;
    roots = grid.reduce(roots, cg::plus<uint32_t>());
    if (progress.united_all || roots == 1 || arcs.rows.arc_count == 0)
      return grid.report(ComponentCount{roots}), false;
    // No label changes before the first barrier of the step, so every warp finds the same one.
    progress = {true, args.symmetric ? commonest_label(arcs.rows, args.labels) : none};
    return true;
  }

  __device__ void step() const {
    const auto is_open = [&](int32_t vertex) {
      return args.labels[vertex] != progress.giant && !is_sampled(vertex);
    };
    arcs.for_rows(is_open, Itself{}, [&](const Arc& arc) { unite_ends(arc); });
  }
};

}  // namespace

GRAPH_KERNEL(1024, 2, components, ComponentsArgs, Afforest<Arcs>)
