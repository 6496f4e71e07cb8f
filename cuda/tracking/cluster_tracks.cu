// Turns the clusters of dbscan.cu or condense.cu into tracks.
#include "tracking/hit_groups.cuh"

inline namespace go {

struct ClusterTracksArgs {
  GridLink grid;
  GroupedTracks tracks;  // Its keys have 128 bits, and group_of holds the clusters.
  // The hits of a track are sorted by whichever of these is not null, and then by index.
  Reals real_order;
  Integers integer_order;
  // Otherwise a cluster is led by the hit that it is named after.
  bool lowest_hit_leads;
};

}  // namespace go

GRID_KERNEL(1024, 1) cluster_tracks(const __grid_constant__ ClusterTracksArgs args) {
  Grid grid(args.grid);
  const GroupedTracks& tracks = args.tracks;
  bool has_nan = false;
  for (const int64_t hit : each(tracks.hit_count)) {
    tracks.groups[hit] = {~uint64_t(hit), 0, none};
    has_nan |= args.real_order.data && isnan(at(args.real_order, hit));
  }
  if (grid.vote(has_nan)) return grid.report(Outcome::bad_input);
  for (const int64_t hit : each(tracks.hit_count)) {
    if (tracks.group_of[hit] == none) continue;
    HitGroup& cluster = tracks.groups[tracks.group_of[hit]];
    if (args.lowest_hit_leads) atomic_max(cluster.leader, ~uint64_t(hit));
    tracks.places[hit] = atomicAdd(&cluster.size, 1u);
  }
  grid.sync();
  write_groups(tracks, grid, [&](int32_t hit) {
    uint64_t rank = 0;
    if (args.real_order.data) rank = ordered_bits(at(args.real_order, hit));
    if (args.integer_order.data) rank = at(args.integer_order, hit) ^ INT64_MIN;
    return static_cast<unsigned __int128>(rank) << 32 | uint32_t(hit);
  });
}
