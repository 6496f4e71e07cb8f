// The first and last steps of track building: from scored edges to oriented ones, and from chained
// hits to packed tracks.
#pragma once

#include "core/grid.cuh"

inline namespace go {

struct alignas(8) OrientedEdge {
  int32_t inner;  // none for an edge that was dropped
  int32_t outer;
};

struct HitGraph {
  Integers source;
  Integers target;
  const float* scores;
  const float* order;  // grows along a track
  int32_t edge_count;
  int32_t hit_count;
  float score_cut;
};

struct alignas(8) ChainLink {
  int32_t next;
  int32_t length;  // 0 for a free hit, the track's length at its first hit, and otherwise -1
};

struct ChainedTracks {
  ChainLink* chain;
  int32_t* offsets;
  int32_t* hits;
  int32_t* labels;
};

struct TrackCounts {
  uint32_t tracks;
  uint32_t entries;
};

}  // namespace go

__device__ inline OrientedEdge orient(const HitGraph& graph, int32_t a, int32_t b, float score) {
  if (a == b || score <= graph.score_cut) return {none, none};
  const float order_a = graph.order[a], order_b = graph.order[b];
  const bool outwards = order_a < order_b || (order_a == order_b && a < b);
  return {outwards ? a : b, outwards ? b : a};
}

// Calls visit(position, edge, score) for every edge, or returns false for bad input. There is a
// barrier before the visits and one after them.
template <class Visit>
__device__ bool orient_edges(const HitGraph& graph, Grid& grid, Visit visit) {
  bool valid = true;
  for (const int64_t hit : each(graph.hit_count)) valid &= !isnan(graph.order[hit]);
  grid.sync();
  for (const int64_t position : each(graph.edge_count)) {
    const uint64_t a = at(graph.source, position), b = at(graph.target, position);
    const float score = graph.scores[position];
    const bool is_sound = max(a, b) < uint64_t(graph.hit_count) && score >= 0 && score <= 1;
    if (is_sound) visit(position, orient(graph, a, b, score), score);
    valid &= is_sound;
  }
  return !grid.vote(!valid);
}

__device__ inline bool is_taken(const ChainedTracks& tracks, int32_t hit) {
  return tracks.chain[hit].length != 0;
}

// Takes a path's hits, and makes it a track if it is long enough.
template <class Successor>
__device__ void take_path(const ChainedTracks& tracks, int32_t first, int32_t length,
                          int32_t min_hits, Successor successor) {
  for (int32_t hit = first; hit != none;) {
    const int32_t next = successor(hit);
    tracks.chain[hit] = {next, hit == first && length >= min_hits ? length : -1};
    hit = next;
  }
}

// Packs the tracks in the order of their first hits, and reports the numbers of tracks and entries.
__device__ inline void write_tracks(const ChainedTracks& tracks, Grid& grid, int32_t hit_count) {
  const auto size = [&](int64_t hit) {
    const int32_t length = tracks.chain[hit].length;
    return length > 0 ? pack(1, length) : 0;
  };
  const uint64_t total = grid.scan(hit_count, size, [&](int32_t first, uint64_t before) {
    if (size(first) == 0) return;
    tracks.offsets[high_half(before)] = low_half(before);
    tracks.hits[low_half(before)] = first;
  });
  grid.sync();
  for (const int32_t track : each(high_half(total))) {
    int32_t entry = tracks.offsets[track];
    for (int32_t hit = tracks.hits[entry]; hit != none; hit = tracks.chain[hit].next) {
      tracks.hits[entry++] = hit;
      tracks.labels[hit] = track;
    }
  }
  if (thread_rank() == 0) tracks.offsets[high_half(total)] = low_half(total);
  grid.report(TrackCounts{high_half(total), low_half(total)});
}
