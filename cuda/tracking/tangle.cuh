// Takes D-Walk's paths out of components that branch.
//
// The definition takes the best path of each component, one at a time. Here a round takes every
// path that is better than all others through any of its hits. That gives the same tracks: values
// only fall as hits are removed, so nothing can get to those hits first, and whatever the removal
// uncovers is worth less than the path itself.
//
// To find such paths, each start sends a claim outwards with the value of its best path. Along an
// edge that is not the best way out of its hit, the claim loses what that detour costs. So a hit's
// highest claim is at least the value of any path through it.
#pragma once

#include "tracking/hit_graph.cuh"

inline namespace go {

// Each word is (a path's value, ~a position), so an atomic maximum prefers the lower position.
struct alignas(16) HitPaths {
  uint64_t best;   // the best way out, by the position of its first edge
  uint64_t claim;  // the best path through this hit, by the position of its start
};

struct alignas(16) KeptEdge {
  int32_t inner;
  int32_t outer;
  int32_t position;
  float weight;
};

struct PathRules {
  float floor;  // a path must be worth more than this
  int32_t min_hits;
};

}  // namespace go

enum Flag : uint32_t { progress = 1, level_start = 2, cancel = 4 };

// What a sweep over the edges has seen.
struct Seen {
  uint32_t flags;
  float highest_value;
  float shortfall;  // by which the lightest weight is below 1

  __device__ Seen operator()(const Seen& a, const Seen& b) const {
    return {a.flags | b.flags, max(a.highest_value, b.highest_value),
            max(a.shortfall, b.shortfall)};
  }
};

// More than rounding can change the difference between the values of two paths. Each edge rounds
// both by at most 2^-24 of the highest value, which with the lightest weight also limits their
// length.
__device__ inline float rounding_margin(const Seen& seen) {
  if (seen.shortfall == 0) return 0;  // Sums of ones are exact.
  const float lightest = 1 - seen.shortfall - 0x1p-23f;
  return lightest > 0 ? seen.highest_value * (seen.highest_value / lightest + 4) * 0x1p-22f
                      : INFINITY;
}

// A team is the threads that work on a tangle together, which is one block or the whole grid. It
// has:
//   any(flag)       a barrier that tells whether any of its threads has the flag
//   reduce(seen)    a barrier that combines what they have seen. If that is progress, it may drop
//                   the rest.
//   cancelled()     as Grid's
//   position(hit)   the place in the event of what the tangle's edges call a hit
//   is_taken(hit), note_taken(hit)
template <class Team>
class Tangle {
 public:
  // Each block of the team has a list of edges of its own. The other arrays are indexed by hit.
  struct Memory {
    KeptEdge* edges;
    uint32_t edge_count;
    HitPaths* paths;
    int32_t* entered;  // the last round in which an edge led to the hit, and 0 to begin with
    int32_t* next;     // the hit that its best way out leads to
  };

  __device__ Tangle(Team team, Memory memory, const PathRules& rules, const ChainedTracks& tracks)
      : team_(team), m_(memory), rules_(rules), tracks_(tracks) {}

  // Takes all paths, unless that needs more barriers than allowed, in one round or in all.
  __device__ Outcome take_paths(int votes_in_round, int votes_in_all) {
    for (round_ = 1;; ++round_) {
      drop_lost_edges();
      if (!team_.any(m_.edge_count > 0)) return Outcome::done;

      const int allowed = votes_left_ = min(votes_in_round, votes_in_all);
      Seen seen = settle([&](KeptEdge edge) { return pass_value(edge); });
      // Behind an edge that adds nothing, a removal can uncover a start as good as the one removed.
      // The order then matters, so such a round follows the definition to the letter.
      const bool whole_component = seen.flags & level_start;
      if (const float margin = rounding_margin(seen); !(seen.flags & (progress | cancel))) {
        seen = settle([&](KeptEdge edge) { return pass_claim(edge, margin, whole_component); });
      }
      if (seen.flags & (progress | cancel))
        return seen.flags & cancel ? Outcome::cancelled : Outcome::over_budget;
      if (!team_.any(take_unrivalled_paths())) return Outcome::done;
      votes_in_all -= allowed - votes_left_ + 2;
    }
  }

 private:
  __device__ static uint64_t ranked(float value, int32_t position) {
    return pack(__float_as_uint(value), ~position);
  }
  __device__ static float value_of(uint64_t word) { return __uint_as_float(high_half(word)); }
  __device__ static int32_t position_of(uint64_t word) { return ~low_half(word); }

  __device__ static uint32_t raise(uint64_t& target, uint64_t seen, uint64_t offer) {
    if (offer <= seen) return 0;
    atomic_max(target, offer);
    return progress;
  }

  __device__ Strided own_edges() const { return Span{0, m_.edge_count}.by_thread(); }

  // Packs this block's list, and clears the hits that are left for a new round.
  __device__ void drop_lost_edges() {
    __shared__ uint32_t size;
    __syncthreads();  // The last round may still be reading the size.
    if (threadIdx.x == 0) size = 0;
    for (uint32_t base = 0; base < m_.edge_count; base += blockDim.x) {
      const bool listed = base + threadIdx.x < m_.edge_count;
      const KeptEdge edge = listed ? m_.edges[base + threadIdx.x] : KeptEdge{};
      __syncthreads();  // The list is packed in place, so these must be read before any is written.
      if (!listed || team_.is_taken(edge.inner) | team_.is_taken(edge.outer)) continue;
      m_.edges[reserve(size)] = edge;
      m_.paths[edge.inner] = m_.paths[edge.outer] = {};
      m_.entered[edge.outer] = round_;
    }
    __syncthreads();
    m_.edge_count = size;
  }

  // Sweeps over the edges until nothing changes, and returns what the last sweep saw. That still
  // has `progress` if the votes ran out. A sweep reads through the cache, so it may miss what
  // others write meanwhile. The last one writes nothing, and so misses nothing.
  template <class Pass>
  __device__ Seen settle(Pass pass) {
    Seen seen{progress};
    for (; votes_left_ > 0 && (seen.flags & (progress | cancel)) == progress; --votes_left_) {
      seen = {team_.cancelled() ? cancel : 0};
      for (const int64_t i : own_edges()) seen = seen(seen, pass(m_.edges[i]));
      seen = team_.reduce(seen);
    }
    return seen;
  }

  __device__ bool is_start(int32_t hit, float value) const {
    return value > rules_.floor && m_.entered[hit] != round_;
  }

  // Passes a value inwards over one edge.
  __device__ Seen pass_value(KeptEdge edge) const {
    const uint64_t best = m_.paths[edge.inner].best;
    const float beyond = value_of(m_.paths[edge.outer].best), through = edge.weight + beyond;
    uint32_t flags =
        through > 0 ? raise(m_.paths[edge.inner].best, best, ranked(through, edge.position)) : 0;
    if (value_of(best) == beyond && is_start(edge.inner, beyond)) flags |= level_start;
    return {flags, through, 1 - edge.weight};
  }

  // Passes a claim outwards over one edge. With `whole_component`, claims lose nothing and also
  // travel inwards, so that only the best start of each component keeps its own.
  __device__ Seen pass_claim(KeptEdge edge, float margin, bool whole_component) const {
    HitPaths &inner = m_.paths[edge.inner], &outer = m_.paths[edge.outer];
    const HitPaths from = inner, to = outer;
    const float value = value_of(from.best), detour = value - (edge.weight + value_of(to.best));
    if (position_of(from.best) == edge.position) m_.next[edge.inner] = edge.outer;
    uint64_t claim = max(
        from.claim, is_start(edge.inner, value) ? ranked(value, team_.position(edge.inner)) : 0);
    if (whole_component)
      return {raise(outer.claim, to.claim, claim) | raise(inner.claim, from.claim, to.claim)};
    if (detour > margin) {
      const float left = value_of(claim) - (detour - margin);
      claim = left > 0 ? ranked(left, position_of(claim)) : 0;
    }
    return {raise(outer.claim, to.claim, claim)};
  }

  __device__ int32_t successor(int32_t hit) const {
    return m_.paths[hit].best == 0 ? none : m_.next[hit];
  }

  // Takes the best path of each start that holds the claim on all its hits. Those are disjoint.
  __device__ bool take_unrivalled_paths() const {
    bool took = false;
    for (const int64_t i : own_edges()) {
      const int32_t first = m_.edges[i].inner;
      const uint64_t best = m_.paths[first].best,
                     claim = ranked(value_of(best), team_.position(first));
      if (position_of(best) != m_.edges[i].position || !is_start(first, value_of(best))) continue;
      int32_t length = 1, hit = successor(first);
      for (; hit != none && m_.paths[hit].claim == claim; hit = successor(hit)) ++length;
      if (hit == none) take(first, length), took = true;
    }
    return took;
  }

  __device__ void take(int32_t first, int32_t length) const {
    for (int32_t hit = first; hit != none; hit = successor(hit)) {
      const int32_t next = successor(hit) == none ? none : team_.position(successor(hit));
      tracks_.chain[team_.position(hit)] = {
          next, hit == first && length >= rules_.min_hits ? length : -1};
      team_.note_taken(hit);
    }
  }

  Team team_;
  Memory m_;
  const PathRules& rules_;
  const ChainedTracks& tracks_;
  int32_t round_ = 0;
  int votes_left_ = 0;
};
