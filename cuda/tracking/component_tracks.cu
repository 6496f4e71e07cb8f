// Every connected component as a track, in one cooperative launch: a union-find, a scan that gives
// each component its place, and a merge sort within all tracks at once. A weak classifier can leave
// most of an event in one component, so no step gives a whole component to one thread.
#include "ops/union_find.cuh"
#include "tracking/hit_graph.cuh"

inline namespace go {

// Kept at the component's root.
struct alignas(16) HitComponent {
  uint64_t innermost;  // ~(the least outward key), so that an atomic maximum finds it
  uint32_t size;
  int32_t track;
};

struct ComponentTracksArgs {
  GridLink grid;
  HitGraph graph;
  int32_t min_hits;
  int32_t* parents;
  int32_t* places;  // of each hit within its component, in no particular order
  HitComponent* components;
  uint64_t* keys;
  uint64_t* spare_keys;
  int32_t* offsets;
  int32_t* hits;
  int32_t* labels;
};

}  // namespace go

namespace {

// Orders hits by radius and then position, which is its low half.
__device__ uint64_t outward_key(const HitGraph& graph, int32_t hit) {
  constexpr uint32_t sign = 0x80000000;
  const uint32_t bits = __float_as_uint(graph.radius[hit]);
  return pack(bits > sign ? ~bits : bits | sign, hit);  // -0 is treated as 0
}

// Returns false for bad input.
__device__ bool find_components(const ComponentTracksArgs& args, Grid& grid) {
  // Until the places are dealt, their memory tells which hits an edge enters.
  int32_t* is_entered = args.places;
  for (const int64_t hit : each(args.graph.hit_count)) {
    args.parents[hit] = hit;
    args.components[hit] = {0, 0, none};
    is_entered[hit] = false;
  }
  const auto join = [&](int64_t, OrientedEdge edge, float) {
    if (edge.inner == none) return;
    is_entered[edge.outer] = true;
    unite(args.parents, edge.inner, edge.outer);
  };
  if (!orient_edges(args.graph, grid, join)) return false;
  for (const int64_t hit : each(args.graph.hit_count)) {
    HitComponent& component = args.components[point_at_root(args.parents, hit)];
    // Only a hit that no edge enters can be the innermost.
    if (!is_entered[hit]) atomic_max(component.innermost, ~outward_key(args.graph, hit));
    args.places[hit] = atomicAdd(&component.size, 1u);
  }
  grid.sync();
  return true;
}

// Numbers the tracks in the order of their first hits. Returns (tracks, entries).
__device__ uint64_t place_tracks(const ComponentTracksArgs& args, Grid& grid) {
  const auto size = [&](int64_t hit) {
    const HitComponent& component = args.components[args.parents[hit]];
    const bool is_first = low_half(~component.innermost) == hit;
    return is_first && component.size >= uint32_t(args.min_hits) ? pack(1, component.size) : 0;
  };
  const uint64_t total = grid.scan(args.graph.hit_count, size, [&](int32_t hit, uint64_t before) {
    if (size(hit) == 0) return;
    args.components[args.parents[hit]].track = high_half(before);
    args.offsets[high_half(before)] = low_half(before);
  });
  if (thread_rank() == 0) args.offsets[high_half(total)] = low_half(total);
  grid.sync();
  return total;
}

// Labels the hits and lists each track's keys. Returns the bitwise or of all places in tracks.
__device__ uint32_t list_keys(const ComponentTracksArgs& args, Grid& grid) {
  uint32_t place_bits = 0;
  for (const int64_t hit : each(args.graph.hit_count)) {
    const int32_t track = args.labels[hit] = args.components[args.parents[hit]].track;
    if (track == none) continue;
    args.keys[args.offsets[track] + args.places[hit]] = outward_key(args.graph, hit);
    place_bits |= args.places[hit];
  }
  return grid.vote(place_bits);
}

// Merges each track's sorted runs of `width` keys in pairs. No two keys are equal, so each finds
// its own place by counting the lesser keys of the other run.
__device__ void merge_runs(const ComponentTracksArgs& args, const uint64_t* from, uint64_t* to,
                           int64_t entries, int64_t width) {
  for (const int64_t entry : each(entries)) {
    const uint64_t key = from[entry];
    const int32_t track = args.labels[low_half(key)];
    const int64_t first = args.offsets[track], size = args.offsets[track + 1] - first;
    const int64_t place = entry - first, other_run = (place & -width) ^ width;
    const int64_t lesser = count_below(from + first + other_run, min(width, size - other_run), key);
    to[first + (place & ~width) + lesser] = key;
  }
}

}  // namespace

GRID_KERNEL(1024, 1) component_tracks(const __grid_constant__ ComponentTracksArgs args) {
  Grid grid(args.grid);
  if (!find_components(args, grid)) return grid.report(Outcome::bad_input);
  const uint64_t total = place_tracks(args, grid);
  const int64_t entries = low_half(total), place_bits = list_keys(args, grid);

  uint64_t *sorted = args.keys, *spare = args.spare_keys;
  for (int64_t width = 1; width <= place_bits; width *= 2) {
    uint64_t* const merged = spare;
    merge_runs(args, sorted, merged, entries, width);
    spare = sorted, sorted = merged;
    if (grid.vote(grid.cancelled())) return grid.report(Outcome::cancelled);
  }
  for (const int64_t entry : each(entries)) args.hits[entry] = low_half(sorted[entry]);
  grid.report(TrackCounts{high_half(total), low_half(total)});
}
