// What D-Walk and the walkthrough know of each hit: its only neighbour on either side, and its best
// scores.
#pragma once

#include "tracking/hit_graph.cuh"

inline namespace go {

struct alignas(16) HitLinks {
  int32_t successor;  // a hit, none or several
  int32_t predecessor;
  float best_out;
  float best_in;
};

}  // namespace go

constexpr int32_t several = -2;

__device__ inline void note_neighbour(int32_t& link, int32_t seen, int32_t hit) {
  if (seen == none) seen = atomicCAS(&link, none, hit);
  if (seen != none && seen != hit && seen != several) link = several;
}

// Scores above zero order like their bits.
__device__ inline void note_score(float& best, float seen, float score) {
  if (score > seen) atomicMax(reinterpret_cast<int32_t*>(&best), __float_as_int(score));
}

// Notes an edge at both its hits. A score below `least_best` does not count as a hit's best.
__device__ inline void link_hits(HitLinks* links, OrientedEdge edge, float score,
                                 float least_best) {
  // Links and scores only move one way, so a stale copy costs at most a needless atomic.
  HitLinks &from = links[edge.inner], &to = links[edge.outer];
  const HitLinks seen_from = from, seen_to = to;
  if (score >= least_best) {
    note_score(from.best_out, seen_from.best_out, score);
    note_score(to.best_in, seen_to.best_in, score);
  }
  note_neighbour(from.successor, seen_from.successor, edge.outer);
  note_neighbour(to.predecessor, seen_to.predecessor, edge.inner);
}

// Takes the component that starts at `first` if it has no branch. Returns false if it is too long
// to tell. Such a chain is no ordinary track, and the CPU is faster on it.
__device__ inline bool take_if_chain(const HitLinks* links, const ChainedTracks& tracks,
                                     int32_t first, int32_t min_hits) {
  constexpr int max_chain_hits = 4096;
  if (links[first].predecessor != none || links[first].successor < 0) return true;
  int32_t length = 1;
  for (int32_t hit = links[first].successor; hit != none; ++length) {
    const HitLinks next = links[hit];
    if (next.predecessor == several || next.successor == several) return true;
    if (length == max_chain_hits) return false;
    hit = next.successor;
  }
  take_path(tracks, first, length, min_hits, [&](int32_t hit) { return links[hit].successor; });
  return true;
}
