// Breadth-first search on a paged graph. The Go side is gocore/graph/bfs.go.
#include "graph/near_far.cuh"
#include "ops/paging.cuh"

inline namespace go {

struct PagedBfsArgs {
  GridLink grid;
  Paging paging;
  Rows out;
  FrontierMemory frontier;
  int32_t* hops;
  uint32_t* predecessors;  // all ones to begin with, or null
  Reals distances;         // if not null, only the arcs on shortest paths are followed
  int32_t source;
  int32_t max_depth;
  int32_t piece_cost;  // what fetching a row costs beyond its length, in arcs
  bool symmetric;
};

}  // namespace go

namespace {

// Each level reads either the frontier's rows or the unvisited vertices', whichever are cheaper to
// fetch. It sees every arc between the two, so the lowest predecessors come with it.
struct Search {
  struct Progress {
    Frontier frontier;
    int32_t depth;
    bool bottom_up;
  } progress;
  const PagedBfsArgs& args;

  __device__ void begin(Grid&) const {
    for (const int64_t vertex : each(args.out.vertex_count)) {
      args.hops[vertex] = vertex == args.source ? 0 : none;
    }
    if (thread_rank() == 0) progress.frontier.push(args.out, args.source);
  }

  __device__ bool next(Grid& grid) {
    Frontier& frontier = progress.frontier;
    if (sync_or_cancel(grid, progress.depth)) return false;
    frontier.advance();
    if (frontier.size() == 0 || progress.depth == args.max_depth) return false;
    progress.bottom_up = unvisited_are_cheaper(grid);
    if (progress.bottom_up) {
      for (const int64_t vertex : each(args.out.vertex_count)) {
        if (args.hops[vertex] == none) frontier.push(args.out, vertex);
      }
      grid.sync();
      frontier.advance();
    }
    ++progress.depth;
    return true;
  }

  __device__ bool unvisited_are_cheaper(Grid& grid) const {
    // A graph of low degree would pay for this count at each of its many levels.
    if (!args.symmetric || progress.frontier.size() < args.out.vertex_count / 1024) return false;
    int64_t saving = 0;
    for (const int64_t vertex : each(args.out.vertex_count)) {
      const Span row = row_of(args.out, vertex);
      const int64_t cost = row.limit > row.first ? row.limit - row.first + args.piece_cost : 0;
      const int32_t hops = args.hops[vertex];
      saving += hops == progress.depth ? cost : hops == none ? -cost : 0;
    }
    return grid.reduce(saving, cg::plus<int64_t>()) > 0;
  }

  __device__ Listed listed() const { return progress.frontier.listed(); }

  __device__ void walk(PagedRows& paged, Listed list) const {
    paged.for_arcs(
        list, [](int32_t vertex) { return vertex; },
        [&](int32_t vertex, const Rows& rows, int64_t arc) {
          if (args.distances.data && !is_tight(args.distances, vertex, rows, arc)) return;
          const int32_t target = target_of(rows, arc);
          if (!progress.bottom_up) return reach(target, vertex);
          if (args.hops[target] == progress.depth - 1) reach(vertex, target);
        });
  }

  __device__ void reach(int32_t vertex, int32_t from) const {
    int32_t hops = fresh(args.hops[vertex]);
    if (hops == none) hops = atomicCAS(&args.hops[vertex], none, progress.depth);
    if (hops == none) progress.frontier.push(args.out, vertex);
    if (args.predecessors && (hops == none || hops == progress.depth)) {
      atomicMin(&args.predecessors[vertex], uint32_t(from));
    }
  }
};

}  // namespace

GRID_KERNEL(1024, 1) paged_bfs(const __grid_constant__ PagedBfsArgs args) {
  PagedRows rows(args.paging, args.out);
  run_stage(args.paging, args.grid, rows, Search{{Frontier(args.frontier), 0, false}, args});
}
