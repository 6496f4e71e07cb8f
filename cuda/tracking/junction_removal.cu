// Junction removal in one cooperative launch. Each hit elects its best edge out and its best edge
// in. The edges that win both elections form chains, and one thread walks each.
#include "tracking/hit_graph.cuh"

inline namespace go {

// Each is an edge's ballot, or 0 for no edge.
struct alignas(16) BestEdges {
  uint64_t leaving;
  uint64_t entering;
};

struct JunctionRemovalArgs {
  GridLink grid;
  HitGraph graph;
  ChainedTracks tracks;
  int32_t min_hits;
  BestEdges* best;
};

}  // namespace go

namespace {

// A longer chain is no ordinary track, and the CPU walks it faster.
constexpr int max_chain_hits = 4096;

// The greatest ballot has the best score, and among those the earliest position. Scores order like
// their bits once -0 has become 0.
__device__ uint64_t ballot_of(int64_t position, float score) {
  return pack(__float_as_uint(fabsf(score)), ~uint32_t(position));
}

__device__ void elect(BestEdges* best, OrientedEdge edge, uint64_t ballot) {
  if (edge.inner == none) return;
  // Ballots only grow, so a stale copy costs at most a needless atomic.
  uint64_t &leaving = best[edge.inner].leaving, &entering = best[edge.outer].entering;
  const uint64_t seen_leaving = leaving, seen_entering = entering;
  if (ballot > seen_leaving) atomic_max(leaving, ballot);
  if (ballot > seen_entering) atomic_max(entering, ballot);
}

// Returns the hit at the other end of an elected edge.
__device__ int32_t across(const HitGraph& graph, int32_t hit, uint64_t ballot) {
  const int64_t position = ~low_half(ballot);
  return at(graph.source, position) ^ at(graph.target, position) ^ hit;
}

// Follows only the edges that are the best at both their ends. A chain's first hit stays free.
__device__ ChainLink link_of(const JunctionRemovalArgs& args, int32_t hit) {
  const auto [leaving, entering] = args.best[hit];
  const int32_t outer = leaving ? across(args.graph, hit, leaving) : none;
  const int32_t inner = entering ? across(args.graph, hit, entering) : none;
  const bool leads_on = outer != none && args.best[outer].entering == leaving;
  const bool follows = inner != none && args.best[inner].leaving == entering;
  return {leads_on ? outer : none, follows ? -1 : 0};
}

// Takes the chain that starts at `first`, if one does. False if it is too long.
__device__ bool take_chain(const JunctionRemovalArgs& args, int32_t first) {
  if (is_taken(args.tracks, first)) return true;
  ChainLink* chain = args.tracks.chain;
  int32_t length = 0;
  for (int32_t hit = first; hit != none; hit = chain[hit].next) {
    if (++length > max_chain_hits) return false;
  }
  if (length >= args.min_hits) chain[first].length = length;
  return true;
}

}  // namespace

GRID_KERNEL(1024, 1) junction_removal(const __grid_constant__ JunctionRemovalArgs args) {
  Grid grid(args.grid);
  for (const int64_t hit : each(args.graph.hit_count)) {
    args.tracks.labels[hit] = none;
    args.best[hit] = {};
  }
  const auto vote = [&](int64_t position, OrientedEdge edge, float score) {
    elect(args.best, edge, ballot_of(position, score));
  };
  if (!orient_edges(args.graph, grid, vote)) return grid.report(Outcome::bad_input);
  for (const int64_t hit : each(args.graph.hit_count)) args.tracks.chain[hit] = link_of(args, hit);
  grid.sync();

  bool too_long = false;
  for (const int64_t hit : each(args.graph.hit_count)) too_long |= !take_chain(args, hit);
  if (grid.vote(too_long)) return grid.report(Outcome::over_budget);
  write_tracks(args.tracks, grid, args.graph.hit_count);
}
