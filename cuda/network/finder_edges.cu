// The two steps between a track finder's networks. The Go side is gocore/finder/edges.go.
#include "core/grid.cuh"

inline namespace go {

struct PointOutwardsArgs {
  int64_t* ends;  // all sources and then all targets
  int64_t edges;
  const float* radius;
  int64_t hits;
  Mailbox* mailbox;
};

struct PassingEdgesArgs {
  GridLink grid;
  const float* scores;
  int64_t edges;
  float cut;
  int32_t* passing;
};

struct PassingEdgeCount {
  int64_t edges;
};

}  // namespace go

// Each edge comes with its lower index first, and stays so if its hits have the same radius.
KERNEL(256, 4) point_edges_outwards(const PointOutwardsArgs args) {
  for (const int64_t hit : each(args.hits)) {
    if (args.radius[hit] != args.radius[hit]) args.mailbox->outcome = Outcome::bad_input;
  }
  for (const int64_t edge : each(args.edges)) {
    const int64_t source = args.ends[edge], target = args.ends[args.edges + edge];
    if (args.radius[source] > args.radius[target]) {
      args.ends[edge] = target, args.ends[args.edges + edge] = source;
    }
  }
}

// Lists the indices of the edges that score above the cut, in order.
GRID_KERNEL(512, 2) list_passing_edges(const PassingEdgesArgs args) {
  Grid grid(args.grid);
  const auto passes = [&](int64_t edge) { return args.scores[edge] > args.cut; };
  const int64_t count = grid.scan(args.edges, passes, [&](int64_t edge, uint64_t before) {
    if (passes(edge)) args.passing[before] = edge;
  });
  grid.report(PassingEdgeCount{count});
}
