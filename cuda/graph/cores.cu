// Core numbers by peeling. The method is described in gocore/graph/cores.go.
#include "ops/algorithm.cuh"

inline namespace go {

struct PeelArgs {
  FrontierMemory removed;
  int32_t* degrees;  // among the vertices that are left; those at or below the level are gone
  int32_t* cores;
};

}  // namespace go

namespace {

template <class Arcs>
struct Peeling {
  const PeelArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    Frontier removed;
    int32_t level;
    uint32_t step;
  } progress{Frontier(args.removed), -1, 0};

  struct Loss {
    int32_t vertex, arcs, degree;
  };

  __device__ void begin() const {}

  __device__ bool next() {
    if (sync_or_cancel(grid, progress.step++)) return false;
    for (progress.removed.advance(); progress.removed.size() == 0; progress.removed.advance()) {
      if (!raise_level()) return false;
    }
    return true;
  }

  __device__ void step() const {
    const auto look = [&](const Arc& arc) {
      return Loss{arc.target, int32_t(arc.weight()), args.degrees[arc.target]};
    };
    arcs.for_arcs(progress.removed.listed(), look, [&](const Loss& loss) {
      if (loss.degree <= progress.level) return;
      // Only the thread that takes a degree down to the level removes the vertex.
      const int32_t before = atomicAdd(&args.degrees[loss.vertex], -loss.arcs);
      if (before > progress.level && before - loss.arcs <= progress.level) remove(loss.vertex);
    });
  }

  __device__ void remove(int32_t vertex) const {
    args.cores[vertex] = progress.level;
    progress.removed.push(arcs.rows, vertex);
  }

  // Removes the vertices of the least degree that is left, and returns false if none is.
  __device__ bool raise_level() {
    uint32_t inverted_least = 0;  // A reduction starts from 0, so it looks for a maximum.
    for (const int64_t vertex : each(arcs.rows.vertex_count)) {
      if (args.degrees[vertex] > progress.level)
        inverted_least = max(inverted_least, ~uint32_t(args.degrees[vertex]));
    }
    inverted_least = grid.reduce(inverted_least, Larger{});
    if (inverted_least == 0) return false;
    progress.level = ~inverted_least;
    progress.removed.push_where(arcs.rows, [&](int32_t vertex) {
      if (args.degrees[vertex] != progress.level) return false;
      return args.cores[vertex] = progress.level, true;
    });
    return grid.sync(), true;
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, peel, PeelArgs, Peeling<Arcs>)
