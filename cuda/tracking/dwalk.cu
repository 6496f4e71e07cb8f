// D-Walk in one cooperative launch. The method is described in gocore/trackbuild/dwalk.go.
#include "ops/union_find.cuh"
#include "tracking/hit_links.cuh"
#include "tracking/tangle.cuh"

inline namespace go {

// Components that branch are dealt into baskets, each of which fits a block's shared memory. They
// get about a third of the edges that they have room for.
constexpr int32_t basket_capacity = 512;
constexpr int32_t edges_for_basket = 160;

struct DWalkArgs {
  GridLink grid;
  HitGraph graph;
  ChainedTracks tracks;
  float th_min;
  float th_add;
  bool unit_weights;
  PathRules rules;
  OrientedEdge* edges;
  HitLinks* links;
  KeptEdge* kept;
  HitPaths* paths;
  int32_t* entered;
  int32_t* parents;
  int32_t* numbers;  // of each hit within its basket
  uint32_t* basket_sizes;
  int32_t* baskets;  // places in `kept`
  int32_t most_baskets;
};

}  // namespace go

namespace {

// Input that needs more than this is no ordinary event, and the CPU is faster on it.
constexpr int max_votes_in_round = 512;
constexpr int max_votes = 16384;

__device__ void reset_hit(const DWalkArgs& args, int32_t hit) {
  args.links[hit].successor = args.links[hit].predecessor = none;
  args.entered[hit] = 0, args.parents[hit] = hit;
}

// Applies the max-add cut to this block's edges, and returns where the survivors are listed.
// Their hits are left unlinked, and ready for the steps that follow.
__device__ Span keep_strong_edges(const DWalkArgs& args) {
  __shared__ uint32_t size;
  if (threadIdx.x == 0) size = 0;
  __syncthreads();
  const HitGraph& graph = args.graph;
  // All blocks work on neighbouring edges, which in a batch keeps their hits in the cache.
  const int64_t first = taken_by_lower_blocks(graph.edge_count);
  for (const int64_t position : each(graph.edge_count)) {
    const float score = graph.scores[position];
    if (score < args.th_min && score <= args.th_add) continue;
    const auto [inner, outer] = args.edges[position];
    if (inner == none || is_taken(args.tracks, inner)) continue;
    if (score > args.th_add ||
        (score == args.links[inner].best_out && score == args.links[outer].best_in)) {
      args.kept[first + reserve(size)] = {inner, outer, int32_t(position),
                                          args.unit_weights ? 1.0f : score};
      reset_hit(args, inner), reset_hit(args, outer);
    }
  }
  __syncthreads();
  return {first, first + size};
}

// The cut leaves mostly chains, and a chain of positive weights is its own best path. Returns false
// if one is too long.
__device__ bool take_kept_chains(const DWalkArgs& args, Grid& grid, Span kept) {
  HitLinks* links = args.links;
  for (const int64_t i : kept.by_thread()) {
    const KeptEdge edge = args.kept[i];
    note_neighbour(links[edge.inner].successor, none, edge.weight > 0 ? edge.outer : several);
    note_neighbour(links[edge.outer].predecessor, none, edge.inner);
  }
  grid.sync();
  const int32_t min_hits = max(args.rules.min_hits, int32_t(args.rules.floor) + 2);
  bool taken = true;
  for (const int64_t i : kept.by_thread())
    taken &= take_if_chain(args.links, args.tracks, args.kept[i].inner, min_hits);
  return !grid.vote(!taken);
}

// Deals the edges that are left into baskets by component, and returns the number of baskets. One
// whose size is above its capacity is of no use. A barrier must follow.
__device__ uint32_t fill_baskets(const DWalkArgs& args, Grid& grid, Span kept) {
  uint32_t left = 0;
  for (const int64_t i : kept.by_thread()) {
    const KeptEdge edge = args.kept[i];
    if (!is_taken(args.tracks, edge.inner)) unite(args.parents, edge.inner, edge.outer), ++left;
  }
  left = grid.reduce(left, cg::plus<uint32_t>());
  const uint32_t baskets =
      min(max(left / edges_for_basket, min(left, gridDim.x)), uint32_t(args.most_baskets));
  // The edges of a huge component would all queue at one counter, so each thread stops early.
  uint32_t overflowed = baskets;
  for (const int64_t i : kept.by_thread()) {
    const KeptEdge edge = args.kept[i];
    if (is_taken(args.tracks, edge.inner)) continue;
    const uint32_t basket = high_half(scramble(find_root(args.parents, edge.inner))) % baskets;
    if (basket == overflowed) continue;
    const uint32_t place = atomicAdd(&args.basket_sizes[basket], 1);
    if (place >= basket_capacity) {
      overflowed = basket;
      continue;
    }
    args.baskets[int64_t{basket} * basket_capacity + place] = i;
    // A hit is numbered after any one of its edges, whichever writes last.
    args.numbers[edge.inner] = 2 * place, args.numbers[edge.outer] = 2 * place + 1;
  }
  return baskets;
}

struct OneBlock {
  const int32_t* positions;
  bool* taken;

  __device__ bool any(bool flag) const { return __syncthreads_or(flag); }
  __device__ Seen reduce(Seen seen) const {
    return any(seen.flags & progress) ? Seen{progress} : block_reduce(seen, Seen{});
  }
  __device__ bool cancelled() const { return false; }
  __device__ int32_t position(int32_t hit) const { return positions[hit]; }
  __device__ bool is_taken(int32_t hit) const { return taken[hit]; }
  __device__ void note_taken(int32_t hit) const { taken[hit] = true; }
};

// In shared memory a sweep takes a tenth of the time, and the block waits for no other.
__device__ void untangle_basket(const DWalkArgs& args, const int32_t* places, uint32_t size) {
  constexpr int hits = 2 * basket_capacity;
  __shared__ KeptEdge edges[basket_capacity];
  __shared__ HitPaths paths[hits];
  __shared__ int32_t entered[hits], next[hits], positions[hits];
  __shared__ bool taken[hits];
  for (const int64_t i : Span{0, size}.by_thread()) {
    const KeptEdge edge = args.kept[places[i]];
    edges[i] = {args.numbers[edge.inner], args.numbers[edge.outer], edge.position, edge.weight};
    positions[2 * i] = edge.inner, positions[2 * i + 1] = edge.outer;
    entered[2 * i] = entered[2 * i + 1] = taken[2 * i] = taken[2 * i + 1] = 0;
  }
  // So few edges cannot take long, and need no limit.
  Tangle<OneBlock>({positions, taken}, {edges, size, paths, entered, next}, args.rules, args.tracks)
      .take_paths(INT32_MAX, INT32_MAX);
}

struct WholeGrid {
  Grid& grid;
  const ChainedTracks& tracks;

  __device__ bool any(bool flag) const { return grid.vote(flag); }
  __device__ Seen reduce(Seen seen) const { return grid.reduce(seen, Seen{}); }
  __device__ bool cancelled() const { return grid.cancelled(); }
  __device__ int32_t position(int32_t hit) const { return hit; }
  __device__ bool is_taken(int32_t hit) const { return ::is_taken(tracks, hit); }
  __device__ void note_taken(int32_t) const {}
};

__device__ Outcome untangle(const DWalkArgs& args, Grid& grid) {
  const Span kept = keep_strong_edges(args);
  if (!grid.vote(kept.size() > 0)) return Outcome::done;
  if (!take_kept_chains(args, grid, kept)) return Outcome::over_budget;
  const uint32_t baskets = fill_baskets(args, grid, kept);
  if (baskets == 0) return Outcome::done;
  grid.sync();
  bool too_large = false;
  for (uint32_t basket = blockIdx.x; basket < baskets; basket += gridDim.x) {
    const uint32_t size = args.basket_sizes[basket];
    too_large |= size > basket_capacity;
    if (size <= basket_capacity)
      untangle_basket(args, args.baskets + int64_t{basket} * basket_capacity, size);
  }
  if (!grid.vote(too_large)) return Outcome::done;
  const Tangle<WholeGrid>::Memory memory{args.kept + kept.first, uint32_t(kept.size()), args.paths,
                                         args.entered, args.numbers};
  return Tangle<WholeGrid>({grid, args.tracks}, memory, args.rules, args.tracks)
      .take_paths(max_votes_in_round, max_votes);
}

}  // namespace

GRID_KERNEL(1024, 1) dwalk(const __grid_constant__ DWalkArgs args) {
  Grid grid(args.grid);
  for (const int32_t hit : each(args.graph.hit_count)) {
    args.tracks.chain[hit] = {none, 0};
    args.tracks.labels[hit] = none;
    args.links[hit] = {none, none, 0, 0};
  }
  for (const int64_t basket : each(args.most_baskets)) args.basket_sizes[basket] = 0;
  const auto link = [&](int64_t position, OrientedEdge edge, float score) {
    args.edges[position] = edge;
    if (edge.inner != none) link_hits(args.links, edge, score, args.th_min);
  };
  if (!orient_edges(args.graph, grid, link)) return grid.report(Outcome::bad_input);

  bool too_long = false;
  for (const int64_t hit : each(args.graph.hit_count))
    too_long |= !take_if_chain(args.links, args.tracks, hit, args.rules.min_hits);
  if (grid.vote(too_long)) return grid.report(Outcome::over_budget);

  const Outcome outcome = untangle(args, grid);
  if (outcome != Outcome::done) return grid.report(outcome);
  write_tracks(args.tracks, grid, args.graph.hit_count);
}
