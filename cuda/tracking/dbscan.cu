// DBSCAN in one cooperative launch. The method is described in gocore/trackbuild/dbscan.go.
#include "hitgraph/tree_search.cuh"
#include "ops/union_find.cuh"

inline namespace go {

// In the first pass, a core point stops after it has joined this many neighbours.
constexpr int32_t dbscan_first_joins = 64;

struct DbscanArgs {
  GridLink grid;
  TreeQuery query;
  int32_t min_samples;
  uint8_t* roles;       // by index
  uint8_t* unfinished;  // by index: whether the first pass stopped early
  int32_t* parents;
  int32_t* box_roots;  // by box_number
  int32_t* clusters;   // the result: the lowest core point of each point's cluster, or none
};

}  // namespace go

namespace {

enum Role : uint8_t { alone, has_neighbours, core };

// A box has this in place of a root if its core points are not all in one set. If it has no core
// points, it has none.
constexpr int32_t several_roots = -2;

__device__ bool is_core(const DbscanArgs& args, int32_t index) {
  return index != none && args.roles[index] == core;
}

__device__ void find_role(const DbscanArgs& args, int32_t index) {
  const Warp warp = this_warp();
  int32_t samples = 1;
  TreeSearch(args.query, index).for_neighbours<BoxOrder::nearest_first>([&](int32_t neighbour) {
    samples += __popc(warp.ballot(neighbour != none));
    return samples < args.min_samples;
  });
  if (warp.thread_rank() == 0)
    args.roles[index] = samples >= args.min_samples ? core : samples > 1 ? has_neighbours : alone;
}

// Unites a point with each lane's neighbour, which may be none. All are attached to the least of
// their roots, so that the lanes do not compete for one atomic.
__device__ void unite_with_lanes(int32_t* parents, int32_t index, int32_t neighbour) {
  const Warp warp = this_warp();
  const int32_t own = find_root(parents, index);
  const int32_t root = neighbour == none ? own : find_root(parents, neighbour);
  if (!warp.any(root != own)) return;
  const int32_t least = cg::reduce(warp, min(own, root), Smaller{});
  if (neighbour != none) unite(parents, root, least);
  if (warp.thread_rank() == 0) unite(parents, index, least);
}

// Unites a core point with its core neighbours at later places.
__device__ void join_neighbours(const DbscanArgs& args, int32_t index, int32_t place,
                                bool is_first_pass) {
  const Warp warp = this_warp();
  int32_t joins = 0;
  const auto join = [&](int32_t neighbour) {
    const bool is_joined = is_core(args, neighbour);
    unite_with_lanes(args.parents, index, is_joined ? neighbour : none);
    joins += __popc(warp.ballot(is_joined));
    return !is_first_pass || joins < dbscan_first_joins;
  };
  // Two equal roots prove that two points are in one set, even if both were read from the cache.
  const auto has_nothing_new = [&](int64_t box) {
    if (is_first_pass) return false;
    const int32_t root = args.box_roots[box];
    return root == none || (root != several_roots &&
                            find_root(args.parents, root) == find_root(args.parents, index));
  };
  TreeSearch search(args.query, index, place + 1);
  const bool finished = search.for_neighbours<BoxOrder::by_place>(join, has_nothing_new);
  if (is_first_pass && warp.thread_rank() == 0) args.unfinished[index] = !finished;
}

// Returns false if the call was cancelled. It ends with a barrier.
__device__ bool join_core_points(const DbscanArgs& args, Grid& grid) {
#pragma unroll 1
  for (bool is_first_pass = true;; is_first_pass = false) {
    const bool goes_on = for_queries(args.query, grid, [&](int32_t index, int32_t place) {
      if (is_first_pass ? is_core(args, index) : args.unfinished[index])
        join_neighbours(args, index, place, is_first_pass);
    });
    if (!goes_on || !is_first_pass) return goes_on;
    const auto root_of = [&](int32_t index) {
      return is_core(args, index) ? point_at_root(args.parents, index) : none;
    };
    const auto common_root = [](int32_t a, int32_t b) {
      return a == none ? b : b == none || b == a ? a : several_roots;
    };
    summarise_boxes(args.query.tree, grid, args.box_roots, root_of, common_root);
  }
}

// Puts a point that is not a core point in the first cluster that has a core point near it.
__device__ void join_as_border(const DbscanArgs& args, int32_t index) {
  const Warp warp = this_warp();
  uint32_t first = unsigned_none;
  TreeSearch(args.query, index).for_neighbours<BoxOrder::by_place>([&](int32_t neighbour) {
    if (is_core(args, neighbour)) first = min(first, uint32_t(args.clusters[neighbour]));
    return true;
  });
  first = cg::reduce(warp, first, Smaller{});
  if (warp.thread_rank() == 0) args.clusters[index] = first;
}

}  // namespace

GRID_KERNEL(256, 4) dbscan(const __grid_constant__ DbscanArgs args) {
  Grid grid(args.grid);
  const int64_t count = args.query.queries.count;
  for (const int64_t index : each(count))
    args.parents[index] = index, args.roles[index] = core, args.unfinished[index] = false;
  const auto classify = [&](int32_t index, int32_t) { find_role(args, index); };
  if (args.min_samples > 1 && !for_queries(args.query, grid, classify))
    return grid.report(Outcome::cancelled);
  if (!join_core_points(args, grid)) return grid.report(Outcome::cancelled);

  for (const int64_t index : each(count))
    args.clusters[index] = is_core(args, index) ? point_at_root(args.parents, index) : none;
  const auto attach = [&](int32_t index, int32_t) {
    if (args.roles[index] == has_neighbours) join_as_border(args, index);
  };
  // With a lower min_samples, any point that has a neighbour is a core point.
  if (args.min_samples > 2 && !for_queries(args.query, grid, attach))
    grid.report(Outcome::cancelled);
}
