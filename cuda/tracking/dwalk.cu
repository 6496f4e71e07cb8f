// D-Walk in one cooperative launch. The method is described in gocore/trackbuild/dwalk.go.
//
// The definition takes the best path of each component, one at a time. Here a round takes every
// path that is better than all others through any of its hits. That gives the same tracks: values
// only fall as hits are removed, so nothing can get to those hits first, and whatever the removal
// uncovers is worth less than the path itself.
//
// To find such paths, each start sends a claim outwards with the value of its best path. Along an
// edge that is not the best way out of its hit, the claim loses what that detour costs. So a hit's
// highest claim is at least the value of any path through it.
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

struct DWalkArgs {
  GridLink grid;
  HitGraph graph;
  ChainedTracks tracks;
  float th_min;
  float th_add;
  float floor;  // a path must be worth more than this
  bool unit_weights;
  int32_t min_hits;
  HitPaths* paths;
  int32_t* entered;  // the last round in which an edge led to the hit
  KeptEdge* kept;
};

}  // namespace go

namespace {

// Input that needs more than this is no ordinary event, and the CPU is faster on it.
constexpr int max_chain_hits = 4096;
constexpr int max_votes_in_round = 256;
constexpr int max_votes = 8192;

enum Flag : uint32_t { progress = 1, level_start = 2, too_long = 4, cancel = 8 };

__device__ uint64_t ranked(float value, int32_t position) {
  return pack(__float_as_uint(value), ~position);
}

__device__ float value_of(uint64_t word) {
  return __uint_as_float(high_half(word));
}

__device__ int32_t position_of(uint64_t word) {
  return ~low_half(word);
}

// Takes the component that starts at `first` if it has no branch. False if it is too long to tell.
__device__ bool take_if_chain(const DWalkArgs& args, int32_t first, int32_t min_hits) {
  const HitLinks* links = args.graph.links;
  if (links[first].predecessor != none || links[first].successor < 0) return true;
  int32_t length = 1;
  for (int32_t hit = links[first].successor; hit != none; ++length) {
    const HitLinks next = links[hit];
    if (next.predecessor == several || next.successor == several) return true;
    if (length == max_chain_hits) return false;
    hit = next.successor;
  }
  take_path(args.tracks, first, length, min_hits,
            [&](int32_t hit) { return links[hit].successor; });
  return true;
}

// Applies the max-add cut to this block's edges, and returns where the survivors are listed.
// Their hits are left unlinked.
__device__ Span keep_strong_edges(const DWalkArgs& args) {
  __shared__ uint32_t size;
  if (threadIdx.x == 0) size = 0;
  __syncthreads();
  const HitGraph& graph = args.graph;
  const Span share = block_share(graph.edge_count);
  for (const int64_t position : share.by_thread()) {
    const float score = graph.scores[position];
    if (score < args.th_min && score <= args.th_add) continue;
    const auto [inner, outer] = graph.edges[position];
    if (inner == none || is_taken(args.tracks, inner)) continue;
    if (score > args.th_add ||
        (score == graph.links[inner].best_out && score == graph.links[outer].best_in)) {
      args.kept[share.first + reserve(size)] = {inner, outer, int32_t(position),
                                                args.unit_weights ? 1.0f : score};
      graph.links[inner].successor = graph.links[inner].predecessor = none;
      graph.links[outer].successor = graph.links[outer].predecessor = none;
    }
  }
  __syncthreads();
  return {share.first, share.first + size};
}

// The cut leaves mostly chains, and a chain of positive weights is its own best path. Returns false
// if one is too long.
__device__ bool take_kept_chains(const DWalkArgs& args, Grid& grid, Span kept) {
  HitLinks* links = args.graph.links;
  grid.sync();
  for (const int64_t i : kept.by_thread()) {
    const KeptEdge edge = args.kept[i];
    note_neighbour(links[edge.inner].successor, none, edge.weight > 0 ? edge.outer : several);
    note_neighbour(links[edge.outer].predecessor, none, edge.inner);
  }
  grid.sync();
  const int32_t min_hits = max(args.min_hits, int32_t(args.floor) + 2);
  bool taken = true;
  for (const int64_t i : kept.by_thread())
    taken &= take_if_chain(args, args.kept[i].inner, min_hits);
  return !grid.vote(!taken);
}

// Drops the edges that lost a hit from this block's list, and clears the others' hits.
__device__ Span begin_round(const DWalkArgs& args, Span kept, int32_t round) {
  __shared__ uint32_t size;
  __syncthreads();  // The last round may still be reading the size.
  if (threadIdx.x == 0) size = 0;
  for (int64_t base = kept.first; base < kept.limit; base += blockDim.x) {
    const bool listed = base + threadIdx.x < kept.limit;
    const KeptEdge edge = listed ? args.kept[base + threadIdx.x] : KeptEdge{};
    __syncthreads();  // The list is packed in place, so these must be read before any is written.
    if (!listed || is_taken(args.tracks, edge.inner) | is_taken(args.tracks, edge.outer)) continue;
    args.kept[kept.first + reserve(size)] = edge;
    args.paths[edge.inner] = args.paths[edge.outer] = {};
    args.entered[edge.outer] = round;
  }
  __syncthreads();
  return {kept.first, kept.first + size};
}

// What some sweeps over the edges have seen.
struct Seen {
  uint32_t flags;
  float highest_value;
  float shortfall;  // by which the lightest weight is below 1

  __device__ Seen operator()(const Seen& a, const Seen& b) const {
    return {a.flags | b.flags, max(a.highest_value, b.highest_value),
            max(a.shortfall, b.shortfall)};
  }
};

__device__ uint32_t raise(uint64_t& target, uint64_t seen, uint64_t offer) {
  if (offer <= seen) return 0;
  atomic_max(target, offer);
  return progress;
}

// Passes a value inwards over one edge.
__device__ Seen pass_value(const DWalkArgs& args, KeptEdge edge, int32_t round) {
  const uint64_t best = fresh(args.paths[edge.inner].best);
  const float beyond = value_of(fresh(args.paths[edge.outer].best)), through = edge.weight + beyond;
  uint32_t flags =
      through > 0 ? raise(args.paths[edge.inner].best, best, ranked(through, edge.position)) : 0;
  if (value_of(best) == beyond && beyond > args.floor && args.entered[edge.inner] != round)
    flags |= level_start;
  return {flags, through, 1 - edge.weight};
}

// More than rounding can change the difference between the values of two paths. Each edge rounds
// both by at most 2^-24 of the highest value, which with the lightest weight also limits their
// length.
__device__ float rounding_margin(const Seen& seen) {
  if (seen.shortfall == 0) return 0;  // Sums of ones are exact.
  const float lightest = 1 - seen.shortfall - 0x1p-23f;
  return lightest > 0 ? seen.highest_value * (seen.highest_value / lightest + 4) * 0x1p-22f
                      : INFINITY;
}

// Passes a claim outwards over one edge. With `whole_component`, claims lose nothing and also
// travel inwards, so that only the best start of each component keeps its own.
__device__ Seen pass_claim(const DWalkArgs& args, KeptEdge edge, int32_t round, float margin,
                           bool whole_component) {
  HitPaths &inner = args.paths[edge.inner], &outer = args.paths[edge.outer];
  const uint64_t inner_claim = fresh(inner.claim), outer_claim = fresh(outer.claim);
  const float value = value_of(inner.best), detour = value - (edge.weight + value_of(outer.best));
  const bool is_start = args.entered[edge.inner] != round && value > args.floor;
  uint64_t claim = max(inner_claim, is_start ? ranked(value, edge.inner) : 0);
  if (whole_component)
    return {raise(outer.claim, outer_claim, claim) | raise(inner.claim, inner_claim, outer_claim)};
  if (detour > margin) {
    const float left = value_of(claim) - (detour - margin);
    claim = left > 0 ? ranked(left, position_of(claim)) : 0;
  }
  return {raise(outer.claim, outer_claim, claim)};
}

// Sweeps over the edges until nothing changes, and returns what the last sweeps saw. That still has
// `progress` if the votes ran out.
template <class Pass>
__device__ Seen settle(const DWalkArgs& args, Grid& grid, Span kept, int& votes_left, Pass pass) {
  // A short sweep costs much less than a vote, and a stale read only delays the outcome.
  const int sweeps = kept.size() > 2 * blockDim.x ? 2 : 6;
  Seen seen{progress};
  for (; votes_left > 0 && (seen.flags & (progress | cancel)) == progress; --votes_left) {
    seen = {grid.cancelled() ? cancel : 0};
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (const int64_t i : kept.by_thread()) seen = seen(seen, pass(args.kept[i]));
    }
    seen = grid.reduce(seen, Seen{});
  }
  return seen;
}

// Takes the path from `first` if no better path claims a hit of it. Such paths are disjoint.
__device__ bool take_if_unrivalled(const DWalkArgs& args, int32_t first) {
  const auto successor = [&](int32_t hit) {
    const uint64_t best = args.paths[hit].best;
    return best == 0 ? none : args.graph.edges[position_of(best)].outer;
  };
  const uint64_t claim = ranked(value_of(args.paths[first].best), first);
  int32_t length = 1;
  for (int32_t hit = successor(first); hit != none; hit = successor(hit), ++length) {
    if (args.paths[hit].claim != claim) return false;
  }
  take_path(args.tracks, first, length, args.min_hits, successor);
  return true;
}

__device__ uint32_t take_best_paths(const DWalkArgs& args, Span kept, int32_t round) {
  uint32_t flags = 0;
  for (const int64_t i : kept.by_thread()) {
    const KeptEdge edge = args.kept[i];
    if (args.entered[edge.inner] == round) continue;
    const uint64_t best = args.paths[edge.inner].best;
    if (value_of(best) <= args.floor || position_of(best) != edge.position) continue;
    if (take_if_unrivalled(args, edge.inner)) flags = progress;
  }
  return flags;
}

__device__ Outcome untangle(const DWalkArgs& args, Grid& grid) {
  Span kept = keep_strong_edges(args);
  if (!take_kept_chains(args, grid, kept)) return Outcome::over_budget;
  for (int32_t round = 1, votes = 0;; ++round) {
    kept = begin_round(args, kept, round);
    if (!grid.vote(kept.size() > 0)) return Outcome::done;

    const int allowed = min(max_votes_in_round, max_votes - votes);
    int left = allowed;
    Seen seen = settle(args, grid, kept, left,
                       [&](KeptEdge edge) { return pass_value(args, edge, round); });
    // Behind an edge that adds nothing, a removal can uncover a start as good as the one removed.
    // The order then matters, so such a round follows the definition to the letter.
    const bool whole_component = seen.flags & level_start;
    if (const float margin = rounding_margin(seen); !(seen.flags & (progress | cancel))) {
      seen = settle(args, grid, kept, left, [&](KeptEdge edge) {
        return pass_claim(args, edge, round, margin, whole_component);
      });
    }
    if (seen.flags & (progress | cancel))
      return seen.flags & cancel ? Outcome::cancelled : Outcome::over_budget;
    if (!grid.vote(take_best_paths(args, kept, round))) return Outcome::done;
    votes += allowed - left + 2;
  }
}

}  // namespace

GRID_KERNEL(1024, 1) dwalk(const __grid_constant__ DWalkArgs args) {
  Grid grid(args.grid);
  for (const int64_t hit : each(args.graph.hit_count)) {
    clear_hit(args.tracks, hit);
    args.entered[hit] = 0;
  }
  if (!link_hits(args.graph, grid, args.th_min)) return grid.report(Outcome::bad_input);

  uint32_t flags = 0;
  for (const int64_t hit : each(args.graph.hit_count)) {
    if (!take_if_chain(args, hit, args.min_hits)) flags = too_long;
  }
  if (grid.vote(flags)) return grid.report(Outcome::over_budget);

  const Outcome outcome = untangle(args, grid);
  if (outcome != Outcome::done) return grid.report(outcome);
  write_tracks(args.tracks, grid, args.graph.hit_count);
}
