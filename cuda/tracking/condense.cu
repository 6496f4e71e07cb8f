// Object condensation in one cooperative launch. The rules are in gocore/trackbuild/condense.go.
//
// The definition visits the points one at a time. Here a round starts a cluster at every free point
// that precedes all the free points near it. That gives the same clusters, because nothing can take
// such a point before its turn. A cluster that starts in a later round may still precede one that
// started earlier, so a point always goes to the first of the clusters that reach it.
#include "hitgraph/tree_search.cuh"

inline namespace go {

struct CondenseArgs {
  GridLink grid;
  TreeQuery query;
  Reals beta;
  double beta_cut;  // rounded like beta
  // By index: a free neighbour that precedes the point, or none if none is known. It is the point
  // itself if that starts a cluster in this round.
  int32_t* blockers;
  int32_t* box_firsts;  // by box_number: the free point whose turn comes first, or none
  int32_t* clusters;    // the result: the point that started each point's cluster, or none
};

}  // namespace go

namespace {

// Input that needs more than this is no ordinary event, and the CPU is faster on it.
constexpr int max_rounds = 256;

// Whether the turn of point a comes before that of point b. The turn of none comes last.
__device__ bool precedes(const CondenseArgs& args, int32_t a, int32_t b) {
  if (a == none || b == none) return a != none;
  const double beta_a = at(args.beta, a), beta_b = at(args.beta, b);
  return beta_a > beta_b || (beta_a == beta_b && a < b);
}

__device__ bool may_start(const CondenseArgs& args, int32_t index) {
  return args.clusters[index] == none && at(args.beta, index) > args.beta_cut;
}

// Returns whether a point must wait for a free neighbour that precedes it.
__device__ bool is_blocked(const CondenseArgs& args, int32_t index) {
  const Warp warp = this_warp();
  int32_t blocker = args.blockers[index];
  if (blocker != none && args.clusters[blocker] == none) return true;
  blocker = index;
  const auto look = [&](int32_t neighbour) {
    const uint32_t blocking =
        warp.ballot(precedes(args, neighbour, index) && args.clusters[neighbour] == none);
    if (blocking) blocker = warp.shfl(neighbour, __ffs(blocking) - 1);
    return !blocking;
  };
  const auto cannot_block = [&](int64_t box) {
    return !precedes(args, args.box_firsts[box], index);
  };
  TreeSearch(args.query, index).for_neighbours<BoxOrder::nearest_first>(look, cannot_block);
  if (warp.thread_rank() == 0) args.blockers[index] = blocker;
  return blocker != index;
}

__device__ void start_cluster(const CondenseArgs& args, int32_t index) {
  TreeSearch(args.query, index).for_neighbours<BoxOrder::by_place>([&](int32_t neighbour) {
    if (neighbour == none) return true;
    // A cluster is only ever replaced by an earlier one, so a stale read costs one more atomic.
    for (int32_t seen = args.clusters[neighbour]; precedes(args, index, seen);) {
      const int32_t found = atomicCAS(&args.clusters[neighbour], seen, index);
      seen = found == seen ? index : found;
    }
    return true;
  });
  if (this_warp().thread_rank() == 0) args.clusters[index] = index, args.blockers[index] = none;
}

}  // namespace

GRID_KERNEL(256, 4) condense(const __grid_constant__ CondenseArgs args) {
  Grid grid(args.grid);
  bool has_nan = false;
  for (const int64_t index : each(args.query.queries.count)) {
    args.clusters[index] = args.blockers[index] = none;
    has_nan |= isnan(at(args.beta, index));
  }
  if (grid.vote(has_nan)) return grid.report(Outcome::bad_input);

  for (int round = 0; round < max_rounds; ++round) {
    const auto if_free = [&](int32_t index) { return may_start(args, index) ? index : none; };
    const auto earlier = [&](int32_t a, int32_t b) { return precedes(args, a, b) ? a : b; };
    summarise_boxes(args.query.tree, grid, args.box_firsts, if_free, earlier);

    bool some_wait = false;
    const auto decide = [&](int32_t index, int32_t) {
      if (may_start(args, index)) some_wait |= is_blocked(args, index);
    };
    const auto start = [&](int32_t index, int32_t) {
      if (args.blockers[index] == index) start_cluster(args, index);
    };
    if (!for_queries(args.query, grid, decide) || !for_queries(args.query, grid, start))
      return grid.report(Outcome::cancelled);
    if (!grid.vote(some_wait)) return;
  }
  grid.report(Outcome::over_budget);
}
