// What D-Walk knows of each hit: its only neighbour on either side, and its best scores.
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
