// Turns groups of hits, such as components or clusters, into tracks. A scan gives each group its
// place, and a merge sort orders the hits within all tracks at once. A weak network can leave most
// of an event in one group, so no step gives a whole group to one thread.
#pragma once

#include "ops/merge_sort.cuh"
#include "tracking/hit_graph.cuh"

inline namespace go {

struct alignas(16) HitGroup {
  // The tracks are sorted by the index of their leading hits. That index is the low half of
  // ~leader, so that an atomic maximum can find the hit with the least key.
  uint64_t leader;
  uint32_t size;
  int32_t track;
};

struct GroupedTracks {
  int32_t* group_of;  // each hit's group, which is named after one of its hits, or none
  int32_t* places;    // of each hit within its group, in no particular order
  HitGroup* groups;
  void* keys;
  void* spare_keys;
  int32_t* offsets;
  int32_t* hits;
  int32_t* labels;
  int32_t hit_count;
  int32_t min_hits;
};

}  // namespace go

// Numbers the tracks in the order of their leading hits. Returns (tracks, entries).
__device__ inline uint64_t place_groups(const GroupedTracks& tracks, Grid& grid) {
  const auto size = [&](int64_t hit) -> uint64_t {
    if (tracks.group_of[hit] == none) return 0;
    const HitGroup& group = tracks.groups[tracks.group_of[hit]];
    const bool leads = low_half(~group.leader) == hit;
    return leads && group.size >= uint32_t(tracks.min_hits) ? pack(1, group.size) : 0;
  };
  const uint64_t total = grid.scan(tracks.hit_count, size, [&](int32_t hit, uint64_t before) {
    if (size(hit) == 0) return;
    tracks.groups[tracks.group_of[hit]].track = high_half(before);
    tracks.offsets[high_half(before)] = low_half(before);
  });
  if (thread_rank() == 0) tracks.offsets[high_half(total)] = low_half(total);
  grid.sync();
  return total;
}

// Writes the tracks and reports their number. Within a track the hits are sorted by key_of(hit),
// whose lowest 32 bits must be the hit. A barrier must come before it.
template <class KeyOf>
__device__ void write_groups(const GroupedTracks& tracks, Grid& grid, KeyOf key_of) {
  using Key = decltype(key_of(0));
  const uint64_t total = place_groups(tracks, grid);
  Key* keys = static_cast<Key*>(tracks.keys);
  uint32_t place_bits = 0;
  for (const int64_t hit : each(tracks.hit_count)) {
    const int32_t group = tracks.group_of[hit];
    const int32_t track = tracks.labels[hit] = group == none ? none : tracks.groups[group].track;
    if (track == none) continue;
    keys[tracks.offsets[track] + tracks.places[hit]] = key_of(hit);
    place_bits |= tracks.places[hit];
  }
  place_bits = grid.vote(place_bits);

  const auto track_of = [&](Key key) {
    const int32_t track = tracks.labels[uint32_t(key)];
    return Span{tracks.offsets[track], tracks.offsets[track + 1]};
  };
  const int64_t entries = low_half(total);
  const Key* sorted =
      merge_sort(keys, static_cast<Key*>(tracks.spare_keys), entries, place_bits, grid, track_of);
  if (!sorted && entries > 0) return grid.report(Outcome::cancelled);
  for (const int64_t entry : each(entries)) tracks.hits[entry] = uint32_t(sorted[entry]);
  grid.report(TrackCounts{high_half(total), low_half(total)});
}
