// D-Walk in one cooperative launch. The method is described in gocore/trackbuild/dwalk.go.
//
// The definition takes one path from each component in a round. Here a path is taken as soon as no
// better start can reach any of its hits, which needs no components and gives the same tracks:
// values only fall as hits are removed, so nothing can get to those hits first, and whatever the
// removal uncovers is worth less than the path itself.
#include "tracking/hit_graph.cuh"

inline namespace go {

// Each word is (a path's value, ~a position), so an atomic maximum prefers the lower position.
struct alignas(16) HitPaths {
  uint64_t best;   // the best way out, by the position of its first edge
  uint64_t claim;  // the best start that can reach this hit
};

struct alignas(16) KeptEdge {
  int32_t inner;  // none, once a hit of the edge is taken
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
constexpr int max_votes_in_round = 128;
constexpr int max_votes = 4096;

// A sweep costs much less than a barrier, and stale reads only delay a monotone fixed point.
constexpr int sweeps_per_vote = 6;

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

// Retires edges that lost a hit, and clears the others' hits for a new round.
__device__ uint32_t begin_round(const DWalkArgs& args, Span kept, int32_t round) {
  uint32_t flags = 0;
  for (const int64_t i : kept.by_thread()) {
    const KeptEdge edge = args.kept[i];
    if (edge.inner == none) continue;
    if (is_taken(args.tracks, edge.inner) | is_taken(args.tracks, edge.outer)) {
      args.kept[i].inner = none;
      continue;
    }
    args.paths[edge.inner] = args.paths[edge.outer] = {};
    args.entered[edge.outer] = round;
    flags = progress;
  }
  return flags;
}

__device__ uint32_t raise(uint64_t& target, uint64_t seen, uint64_t offer) {
  if (offer <= seen) return 0;
  atomic_max(target, offer);
  return progress;
}

// Passes values inwards and claims outwards over one edge. With `whole_component`, claims also
// travel inwards, so that only the best start of each component keeps its own.
__device__ uint32_t relax(const DWalkArgs& args, KeptEdge edge, int32_t round,
                          bool whole_component) {
  HitPaths &inner = args.paths[edge.inner], &outer = args.paths[edge.outer];
  const uint64_t inner_best = fresh(inner.best), inner_claim = fresh(inner.claim);
  const uint64_t outer_best = fresh(outer.best), outer_claim = fresh(outer.claim);
  const bool is_start = args.entered[edge.inner] != round;

  uint32_t flags = 0;
  const float through = edge.weight + value_of(outer_best);
  if (through > 0) flags |= raise(inner.best, inner_best, ranked(through, edge.position));

  const float value = value_of(inner_best);
  const uint64_t own_claim = is_start && value > args.floor ? ranked(value, edge.inner) : 0;
  flags |= raise(outer.claim, outer_claim, max(inner_claim, own_claim));
  if (whole_component) flags |= raise(inner.claim, inner_claim, outer_claim);
  if (own_claim != 0 && value == value_of(outer_best)) flags |= level_start;
  return flags;
}

// Relaxes until nothing changes. `votes` counts the barriers of all rounds.
__device__ Outcome settle(const DWalkArgs& args, Grid& grid, Span kept, int32_t round, int& votes) {
  bool whole_component = false;
  for (const int limit = min(votes + max_votes_in_round, max_votes); votes < limit; ++votes) {
    uint32_t flags = grid.cancelled() ? cancel : 0;
    for (int sweep = 0; sweep < sweeps_per_vote; ++sweep) {
      for (const int64_t i : kept.by_thread()) {
        const KeptEdge edge = args.kept[i];
        if (edge.inner != none) flags |= relax(args, edge, round, whole_component);
      }
    }
    flags = grid.vote(flags);
    if (flags & cancel) return Outcome::cancelled;
    if (flags & progress) continue;
    // Behind an edge that adds nothing, a removal can uncover a start as good as the one removed.
    // The order then matters, so such a round follows the definition to the letter.
    if (whole_component || !(flags & level_start)) return Outcome::done;
    whole_component = true;
  }
  return Outcome::over_budget;
}

// Takes the path from `first` if no better start claims a hit of it. Such paths are disjoint.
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
    if (edge.inner == none || args.entered[edge.inner] == round) continue;
    const uint64_t best = args.paths[edge.inner].best;
    if (value_of(best) <= args.floor || position_of(best) != edge.position) continue;
    if (take_if_unrivalled(args, edge.inner)) flags = progress;
  }
  return flags;
}

__device__ Outcome untangle(const DWalkArgs& args, Grid& grid) {
  const Span kept = keep_strong_edges(args);
  if (!take_kept_chains(args, grid, kept)) return Outcome::over_budget;
  int votes = 0;
  for (int32_t round = 1; grid.vote(begin_round(args, kept, round)); ++round, ++votes) {
    const Outcome outcome = settle(args, grid, kept, round, votes);
    if (outcome != Outcome::done) return outcome;
    if (!grid.vote(take_best_paths(args, kept, round))) break;
  }
  return Outcome::done;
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
