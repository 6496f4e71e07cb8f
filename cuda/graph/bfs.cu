// Direction-optimising breadth-first search. The method is described in gocore/graph/bfs.go.
#include "graph/search_ends.cuh"
#include "ops/algorithm.cuh"

inline namespace go {

struct BfsArgs {
  FrontierMemory frontier;
  uint32_t* visited;  // two bitmaps
  int32_t* hops;
  uint32_t* predecessors;  // or null
  SearchEnds ends;
  int32_t max_depth;
};

}  // namespace go

namespace {

constexpr int bottom_up_from_arc_share = 32;
constexpr int top_down_below_vertex_share = 128;

__device__ bool has(const uint32_t* bitmap, int32_t vertex) {
  return bitmap[vertex / 32] >> vertex % 32 & 1;
}

template <class Arcs>
struct Search {
  const BfsArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    Frontier frontier;
    int32_t depth;  // of the vertices that this step finds
    bool bottom_up;
  } progress{Frontier(args.frontier), 0, false};
  uint32_t found = 0;  // by this thread, in a bottom-up step

  __device__ int32_t vertices() const { return arcs.rows.vertex_count; }

  // The vertices up to a depth. Only bottom-up steps keep it current.
  __device__ uint32_t* visited(int32_t depth) const {
    return args.visited + depth % 2 * (vertices() / 32 + 1);
  }

  __device__ void begin() const {
    for (const int64_t vertex : each(vertices())) {
      args.hops[vertex] = none;
      if (args.predecessors) args.predecessors[vertex] = unsigned_none;
    }
    grid.sync();
    for_sources(args.ends, [&](int32_t source) {
      args.hops[source] = 0;
      progress.frontier.push(arcs.rows, source);
    });
  }

  // A fast thread may already be at the next level, whose finds must not count here.
  __device__ bool is_deep_enough() const {
    const int32_t target = args.ends.target;
    return progress.depth == args.max_depth ||
           (target != none && uint32_t(fresh(args.hops[target])) <= uint32_t(progress.depth));
  }

  __device__ bool next() {
    const bool was_bottom_up = progress.bottom_up;
    if (was_bottom_up) {
      const uint32_t level = grid.reduce(found, cg::plus<uint32_t>());
      found = 0;
      if (level == 0 || is_deep_enough()) return false;
      if (level > vertices() / top_down_below_vertex_share && unvisited_are_cheaper())
        return ++progress.depth, true;
      list_last_level();
    }
    if (sync_or_cancel(grid, progress.depth)) return false;
    progress.frontier.advance();
    if (progress.frontier.size() == 0 || is_deep_enough()) return false;
    progress.bottom_up = frontier_is_heavy() && unvisited_are_cheaper();
    if (progress.bottom_up && !was_bottom_up) mark_visited();
    return ++progress.depth, true;
  }

  __device__ void step() {
    if (progress.bottom_up) return step_bottom_up();
    arcs.for_arcs(progress.frontier.listed(), Itself{}, [&](const Arc& arc) {
      int32_t hops = args.hops[arc.target];
      if (hops == none) hops = atomicCAS(&args.hops[arc.target], none, progress.depth);
      if (hops == none) progress.frontier.push(arcs.rows, arc.target);
      if (args.predecessors && (hops == none || hops == progress.depth)) {
        atomicMin(&args.predecessors[arc.target], uint32_t(arc.source));
      }
    });
  }

  // A visited neighbour of an unvisited vertex can only be in the last level.
  __device__ void step_bottom_up() {
    const uint32_t* before = visited(progress.depth - 1);
    arcs.find_entering([&](int32_t vertex) { return !has(before, vertex); },
                       [&](int32_t neighbour) { return has(before, neighbour); },
                       [&](int32_t vertex, int32_t neighbour) {
                         const uint32_t word =
                             before[vertex / 32] | this_warp().ballot(neighbour != none);
                         if (vertex % 32 == 0) visited(progress.depth)[vertex / 32] = word;
                         if (neighbour == none) return;
                         args.hops[vertex] = progress.depth, ++found;
                         if (args.predecessors) args.predecessors[vertex] = neighbour;
                       });
  }

  __device__ bool frontier_is_heavy() const {
    const Listed list = progress.frontier.listed();
    const int64_t heavy = arcs.rows.arc_count / bottom_up_from_arc_share;
    if (!arcs.reverse.offsets || int64_t{list.size} * piece_arcs <= heavy) return false;
    // A graph of low degree would pay for the count below at each of its many levels.
    if (list.size < vertices() / 1024) return false;
    int64_t count = 0;
    for (const int64_t i : each(list.size)) count += list.pieces[i].count;
    return grid.reduce(count, cg::plus<int64_t>()) > heavy;
  }

  // A resident row is left at the first find, but a paged one is fetched whole. So a paged graph
  // goes bottom-up only if the unvisited rows cost less than those of the last level.
  __device__ bool unvisited_are_cheaper() const {
    if constexpr (Arcs::paged) {
      int64_t saving = 0;
      for (const int64_t vertex : each(vertices())) {
        const int32_t hops = args.hops[vertex];
        saving += arcs.cost_of_fetching(vertex) * ((hops == progress.depth) - (hops == none));
      }
      return grid.reduce(saving, cg::plus<int64_t>()) > 0;
    }
    return true;
  }

  __device__ void mark_visited() const {
    for (const int64_t vertex : each_by_warp(vertices())) {
      const uint32_t word = this_warp().ballot(vertex < vertices() && args.hops[vertex] != none);
      if (vertex % 32 == 0) visited(progress.depth)[vertex / 32] = word;
    }
    grid.sync();
  }

  __device__ void list_last_level() const {
    const uint32_t *now = visited(progress.depth), *before = visited(progress.depth - 1);
    progress.frontier.push_where(
        arcs.rows, [&](int32_t vertex) { return has(now, vertex) & !has(before, vertex); });
  }
};

}  // namespace

GRAPH_KERNEL(640, 2, bfs, BfsArgs, Search<Arcs>)
