// Direction-optimising breadth-first search. The method is described in gocore/graph/bfs.go.
#include "ops/frontier.cuh"

inline namespace go {

struct BfsArgs {
  GridLink grid;
  Rows out;
  Rows in;  // without offsets, the search stays top-down
  FrontierMemory frontier;
  uint32_t* visited;  // two bitmaps
  int32_t* hops;
  int32_t source;
  int32_t max_depth;
};

struct BfsTreeArgs {
  GridLink grid;
  Rows out;
  PieceList hubs;
  const int32_t* hops;
  uint32_t* predecessors;  // all ones to begin with
};

}  // namespace go

namespace {

constexpr int bottom_up_from_arc_share = 32;
constexpr int top_down_below_vertex_share = 128;
constexpr int probes_by_one_thread = 16;
constexpr int probes_at_once = 4;

__device__ bool has(const uint32_t* bitmap, int32_t vertex) {
  return bitmap[vertex / 32] >> vertex % 32 & 1;
}

__device__ bool frontier_is_heavy(const BfsArgs& args, Grid& grid, const Frontier& frontier) {
  const int64_t heavy = args.out.arc_count / bottom_up_from_arc_share;
  if (!args.in.offsets || int64_t{frontier.size()} * piece_arcs <= heavy) return false;
  // A graph of low degree would pay for this count at each of its many levels.
  if (frontier.size() < args.out.vertex_count / 1024) return false;
  uint64_t arcs = 0;
  for (const int64_t i : each(frontier.size())) arcs += frontier.listed().pieces[i].count;
  return int64_t(grid.reduce(arcs, cg::plus<uint64_t>())) > heavy;
}

// Whether an arc of the row comes from a visited vertex. Each thread tries the start of its own
// row, which usually settles it, and the warp goes through the rest together.
__device__ bool touches(const Rows& in, Span row, const uint32_t* visited) {
  const auto leads_back = [&](int64_t arc) {
    return is_kept(in, arc) && has(visited, in.targets[arc]);
  };
  bool found = false;
  for (const int64_t limit = min(row.limit, row.first + probes_by_one_thread);
       !found && row.first < limit; row.first += probes_at_once) {
#pragma unroll
    for (int i = 0; i < probes_at_once; ++i) found |= leads_back(min(row.first + i, limit - 1));
  }
  const Warp warp = this_tile<warp_lanes>();
  for (uint32_t open = warp.ballot(!found && row.first < row.limit); open; open &= open - 1) {
    const uint32_t lane = __ffs(open) - 1;
    const int64_t limit = warp.shfl(row.limit, lane);
    bool any = false;
    for (int64_t base = warp.shfl(row.first, lane); base < limit && !any; base += warp_lanes) {
      const int64_t arc = base + warp.thread_rank();
      any = warp.any(arc < limit && leads_back(arc));
    }
    if (warp.thread_rank() == lane) found = any;
  }
  return found;
}

// Runs levels bottom-up while they are large or growing, and leaves the last in the frontier.
__device__ void search_bottom_up(const BfsArgs& args, Grid& grid, Frontier& frontier,
                                 int32_t& depth) {
  const Warp warp = this_tile<warp_lanes>();
  const int64_t vertices = args.out.vertex_count;
  uint32_t *visited = args.visited, *next = visited + (vertices + 31) / 32;
  for (const int64_t vertex : each_by_warp(vertices)) {
    const uint32_t word = warp.ballot(vertex < vertices && args.hops[vertex] != none);
    if (warp.thread_rank() == 0) visited[vertex / 32] = word;
  }
  grid.sync();

  // A visited neighbour of an unvisited vertex can only be in the last level.
  for (uint32_t level = vertices;
       level > vertices / top_down_below_vertex_share && depth < args.max_depth;) {
    ++depth, level = 0;
    for (const int64_t vertex : each_by_warp(vertices)) {
      const uint32_t before = visited[vertex / 32];
      const bool open = !(before >> vertex % 32 & 1);
      const bool found = touches(args.in, open ? row_of(args.in, vertex) : Span{}, visited);
      if (found) args.hops[vertex] = depth, ++level;
      const uint32_t word = before | warp.ballot(found);
      if (warp.thread_rank() == 0) next[vertex / 32] = word;
    }
    level = grid.reduce(level, cg::plus<uint32_t>());
    uint32_t* const spent = visited;
    visited = next, next = spent;
  }
  for (const int64_t vertex : each(vertices)) {
    if (has(visited, vertex) && !has(next, vertex)) frontier.push(args.out, vertex);
  }
}

}  // namespace

GRID_KERNEL(768, 2) bfs(const __grid_constant__ BfsArgs args) {
  Grid grid(args.grid);
  Frontier frontier(args.frontier);
  for (const int64_t vertex : each(args.out.vertex_count)) {
    args.hops[vertex] = vertex == args.source ? 0 : none;
  }
  if (thread_rank() == 0) frontier.push(args.out, args.source);

  for (int32_t depth = 0, step = 0; depth < args.max_depth; ++step) {
    if (sync_or_cancel(grid, step)) return grid.report(Outcome::cancelled);
    frontier.advance();
    if (frontier.size() == 0) break;
    if (frontier_is_heavy(args, grid, frontier)) {
      search_bottom_up(args, grid, frontier, depth);
      continue;
    }
    for_listed_arcs(
        args.out, frontier.listed(), [next = ++depth](int32_t) { return next; },
        [&](int32_t hops, int64_t arc) {
          const int32_t target = target_of(args.out, arc);
          if (args.hops[target] == none && atomicCAS(&args.hops[target], none, hops) == none) {
            frontier.push(args.out, target);
          }
        });
  }
}

// Gives each vertex its lowest predecessor in the level before, so the tree is the same every time.
GRID_KERNEL(1024, 1) bfs_tree(const __grid_constant__ BfsTreeArgs args) {
  Grid grid(args.grid);
  for_all_arcs(args.out, args.hubs, grid, [&](int32_t vertex, int64_t arc) {
    const int32_t hops = args.hops[vertex], target = target_of(args.out, arc);
    if (hops != none && args.hops[target] == hops + 1) {
      atomicMin(&args.predecessors[target], uint32_t(vertex));
    }
  });
}
