// Every connected component as a track, in one cooperative launch.
#include "ops/union_find.cuh"
#include "tracking/hit_groups.cuh"

inline namespace go {

struct ComponentTracksArgs {
  GridLink grid;
  HitGraph graph;
  GroupedTracks tracks;  // Its keys have 64 bits.
};

}  // namespace go

namespace {

// Sorts hits by their order and then by index, which is the key's low half.
__device__ uint64_t outward_key(const HitGraph& graph, int32_t hit) {
  return pack(ordered_bits(graph.order[hit]), hit);
}

// Makes a group of each component, led by its innermost hit. Returns false for bad input.
__device__ bool find_components(const ComponentTracksArgs& args, Grid& grid) {
  const GroupedTracks& tracks = args.tracks;
  // Until the places are dealt, their memory tells which hits an edge enters.
  int32_t *parents = tracks.group_of, *is_entered = tracks.places;
  for (const int64_t hit : each(tracks.hit_count)) {
    parents[hit] = hit;
    tracks.groups[hit] = {0, 0, none};
    is_entered[hit] = false;
  }
  const auto join = [&](int64_t, OrientedEdge edge, float) {
    if (edge.inner == none) return;
    is_entered[edge.outer] = true;
    unite(parents, edge.inner, edge.outer);
  };
  if (!orient_edges(args.graph, grid, join)) return false;
  for (const int64_t hit : each(tracks.hit_count)) {
    HitGroup& component = tracks.groups[point_at_root(parents, hit)];
    // Only a hit that no edge enters can be the innermost.
    if (!is_entered[hit]) atomic_max(component.leader, ~outward_key(args.graph, hit));
    tracks.places[hit] = atomicAdd(&component.size, 1u);
  }
  grid.sync();
  return true;
}

}  // namespace

GRID_KERNEL(1024, 1) component_tracks(const __grid_constant__ ComponentTracksArgs args) {
  Grid grid(args.grid);
  if (!find_components(args, grid)) return grid.report(Outcome::bad_input);
  write_groups(args.tracks, grid, [&](int32_t hit) { return outward_key(args.graph, hit); });
}
