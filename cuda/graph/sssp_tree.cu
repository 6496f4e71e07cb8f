// A tree of shortest paths from known distances. It is defined in gocore/graph/sssp_tree.go.
#include "graph/distances.cuh"
#include "graph/search_ends.cuh"
#include "ops/algorithm.cuh"

inline namespace go {

struct SsspTreeArgs {
  FrontierMemory frontier;
  const void* distances;
  uint32_t* predecessors;
  int32_t* levels;  // how many arcs that add no distance lie just before each vertex
  SearchEnds ends;
  bool symmetric;
};

}  // namespace go

namespace {

template <class Arcs, class Distance>
struct Tree {
  const SsspTreeArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    Frontier frontier;
    int32_t level;  // of the vertices that this step gives a predecessor
  } progress{Frontier(args.frontier), none};

  struct Link {
    int32_t from, to;
    Distance start, length, end;

    __device__ bool is_tight() const {
      return Distance(start + length) == end && end != unreached<Distance>;
    }
  };

  __device__ Distance distance_of(int32_t vertex) const {
    return static_cast<const Distance*>(args.distances)[vertex];
  }

  __device__ bool is_reached(int32_t vertex) const {
    return distance_of(vertex) != unreached<Distance>;
  }

  __device__ Link forwards(const Arc& arc) const {
    return {arc.source, arc.target, distance_of(arc.source), length_of<Distance>(arc),
            distance_of(arc.target)};
  }

  // An arc that is longer than its end's distance cannot lead there. That is true of most arcs of
  // a hub, and for those this reads a distance that is in the cache in place of the neighbour's.
  __device__ Link backwards(const Arc& arc) const {
    const Distance length = length_of<Distance>(arc), end = distance_of(arc.source);
    return {arc.target, arc.source, distance_of(length <= end ? arc.target : arc.source), length,
            end};
  }

  __device__ void begin() const {
    for (const int64_t vertex : each(arcs.rows.vertex_count))
      args.predecessors[vertex] = unsigned_none, args.levels[vertex] = none;
    grid.sync();
    for_sources(args.ends, [&](int32_t source) { args.levels[source] = 0; });
  }

  __device__ bool next() {
    if (sync_or_cancel(grid, ++progress.level)) return false;
    if (progress.level == 0) return true;
    if (progress.level == 1 && !list_attached_if_any_is_not()) return false;
    progress.frontier.advance();
    return progress.frontier.size() > 0;
  }

  __device__ void step() const {
    const auto forwards = [&](const Arc& arc) { return this->forwards(arc); };
    if (progress.level > 0)
      return arcs.for_arcs(progress.frontier.listed(), forwards,
                           [&](const Link& link) { cross_plateau(link); });
    const auto is_reached = [&](int32_t vertex) { return this->is_reached(vertex); };
    const auto attach = [&](const Link& link) {
      if (link.start < link.end && link.is_tight())
        atomicMin(&args.predecessors[link.to], uint32_t(link.from));
    };
    const auto link = [&](const Arc& arc) {
      return args.symmetric ? backwards(arc) : forwards(arc);
    };
    arcs.for_rows(is_reached, link, attach);
  }

  __device__ bool list_attached_if_any_is_not() const {
    const auto is_attached = [&](int32_t vertex) {
      return args.predecessors[vertex] != unsigned_none || args.levels[vertex] == 0;
    };
    bool detached = false;
    for (const int32_t vertex : each(arcs.rows.vertex_count))
      detached |= is_reached(vertex) && !is_attached(vertex);
    if (!grid.vote(detached)) return false;
    for (const int32_t vertex : each(arcs.rows.vertex_count)) {
      if (is_attached(vertex)) args.levels[vertex] = 0, progress.frontier.push(arcs.rows, vertex);
    }
    return grid.sync(), true;
  }

  __device__ void cross_plateau(const Link& link) const {
    if (link.start != link.end || !link.is_tight()) return;
    const int32_t level = atomicCAS(&args.levels[link.to], none, progress.level);
    if (level == none) progress.frontier.push(arcs.rows, link.to);
    if (level == none || level == progress.level)
      atomicMin(&args.predecessors[link.to], uint32_t(link.from));
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, sssp_tree_uint32, SsspTreeArgs, Tree<Arcs, uint32_t>)
GRAPH_KERNEL(1024, 1, sssp_tree_float32, SsspTreeArgs, Tree<Arcs, float>)
GRAPH_KERNEL(1024, 1, sssp_tree_float64, SsspTreeArgs, Tree<Arcs, double>)
