// Junction removal in one cooperative launch. Each hit elects its best edge out and its best edge
// in. The edges that win both elections form chains, and one thread walks each.
#include "tracking/hit_graph.cuh"

inline namespace go {

// Each is ~(an edge's position), so that an atomic maximum prefers the earlier, or 0 for no edge.
struct alignas(8) BestEdges {
  uint32_t leaving;
  uint32_t entering;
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

// Among the edges that have a hit's best score, which link_hits found, this picks the earliest.
__device__ void elect_edges(const JunctionRemovalArgs& args) {
  const HitGraph& graph = args.graph;
  for (const int64_t position : each(graph.edge_count)) {
    const auto [inner, outer] = graph.edges[position];
    if (inner == none) continue;
    const float score = graph.scores[position];
    const uint32_t ballot = ~uint32_t(position);
    if (score == graph.links[inner].best_out) atomicMax(&args.best[inner].leaving, ballot);
    if (score == graph.links[outer].best_in) atomicMax(&args.best[outer].entering, ballot);
  }
}

// Leaves in graph.links only the edges that are the best at both their ends.
__device__ void keep_elected_edges(const JunctionRemovalArgs& args) {
  const HitGraph& graph = args.graph;
  for (const int64_t hit : each(graph.hit_count)) {
    const auto [leaving, entering] = args.best[hit];
    const int32_t outer = leaving ? graph.edges[~leaving].outer : none;
    const int32_t inner = entering ? graph.edges[~entering].inner : none;
    HitLinks& links = graph.links[hit];
    links.successor = outer != none && args.best[outer].entering == leaving ? outer : none;
    links.predecessor = inner != none && args.best[inner].leaving == entering ? inner : none;
  }
}

// Takes the chain that starts at `first`, if one does. False if it is too long.
__device__ bool take_chain(const JunctionRemovalArgs& args, int32_t first) {
  const auto successor = [&](int32_t hit) { return args.graph.links[hit].successor; };
  if (args.graph.links[first].predecessor != none) return true;
  int32_t length = 0;
  for (int32_t hit = first; hit != none; hit = successor(hit)) {
    if (++length > max_chain_hits) return false;
  }
  if (length >= args.min_hits) take_path(args.tracks, first, length, args.min_hits, successor);
  return true;
}

}  // namespace

GRID_KERNEL(1024, 1) junction_removal(const __grid_constant__ JunctionRemovalArgs args) {
  Grid grid(args.grid);
  for (const int64_t hit : each(args.graph.hit_count)) {
    clear_hit(args.tracks, hit);
    args.best[hit] = {};
  }
  if (!link_hits(args.graph, grid, 0)) return grid.report(Outcome::bad_input);
  elect_edges(args);
  grid.sync();
  keep_elected_edges(args);
  grid.sync();

  bool too_long = false;
  for (const int64_t hit : each(args.graph.hit_count)) too_long |= !take_chain(args, hit);
  if (grid.vote(too_long)) return grid.report(Outcome::over_budget);
  write_tracks(args.tracks, grid, args.graph.hit_count);
}
