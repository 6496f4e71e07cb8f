// Pull PageRank. The method is described in gocore/graph/pagerank.go.
#include "ops/algorithm.cuh"

inline namespace go {

struct PageRankArgs {
  const double* restart;   // null for a uniform one
  const double* start;     // null for a uniform one
  const double* dangling;  // null if it is the restart
  const int32_t* slots;    // where each vertex's share is kept, or null for its position
  void* ranks;
  void* portions;  // holds each vertex's outgoing weight at first, and then 1 over it, or 0
  void* shares;    // two arrays of rank times portion
  double weight_scale;
  double alpha;
  double tolerance;
  int32_t max_iterations;
};

struct PageRankReport {
  int32_t iterations;
  bool converged;
};

}  // namespace go

namespace {

struct Totals {
  double change;
  double dangling;  // the rank of the vertices without outgoing weight

  __device__ Totals operator()(Totals a, Totals b) const {
    return {a.change + b.change, a.dangling + b.dangling};
  }
};

// Only the general form reads weights, a mask and `dangling`. The other has no registers to spare.
template <class Arcs, class Real, bool general>
struct Walk {
  const PageRankArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    int32_t iteration;
    double restarting;  // the rank that is spread over the places to restart
    double stranded;    // the rank that is spread by `dangling`
  } progress{0, 0, 0};
  Totals totals{};  // of this thread's vertices

  __device__ Real* ranks() const { return static_cast<Real*>(args.ranks); }
  __device__ Real* portions() const { return static_cast<Real*>(args.portions); }

  // One iteration writes its shares while it reads those of the last.
  __device__ Real* shares(int32_t iteration) const {
    return static_cast<Real*>(args.shares) + iteration % 2 * int64_t{arcs.rows.vertex_count};
  }

  __device__ void begin() {
    for (const int64_t vertex : each(arcs.rows.vertex_count)) {
      const double outgoing = portions()[vertex];
      const Real rank = ranks()[vertex] =
          args.start ? args.start[vertex] : 1.0 / arcs.rows.vertex_count;
      share_out(vertex, rank, portions()[vertex] = outgoing > 0 ? 1 / outgoing : 0);
    }
  }

  __device__ bool next() {
    if (grid.cancelled()) totals.change = NAN;
    const Totals all = grid.reduce(totals, Totals{});
    totals = {};
    const bool converged = progress.iteration > 0 && all.change < args.tolerance;
    if (converged || progress.iteration == args.max_iterations || isnan(all.change)) {
      return grid.report(PageRankReport{progress.iteration, converged}), false;
    }
    const double stranded = args.alpha * all.dangling;
    const double restarting = 1 - args.alpha + (general && args.dangling ? 0 : stranded);
    progress = {progress.iteration + 1,
                args.restart ? restarting : restarting / arcs.rows.vertex_count, stranded};
    return true;
  }

  __device__ void step() {
    const Real* last = shares(progress.iteration - 1);
    const auto inflow = [&](const Arc& arc) -> Real {
      return general ? last[arc.target] * (arc.weight() * args.weight_scale) : last[arc.target];
    };
    arcs.template sum_rows<Real, general>(inflow, [&](int64_t vertex, double sum) {
      double jumps = progress.restarting * (args.restart ? args.restart[vertex] : 1);
      if (general && args.dangling) jumps += progress.stranded * args.dangling[vertex];
      const Real rank = args.alpha * sum + jumps;
      const Real before = __ldcs(ranks() + vertex), portion = __ldcs(portions() + vertex);
      totals.change += fabs(rank - before);
      // The test makes the store wait for the load. A store to a cache line that is still on its
      // way holds up the whole multiprocessor.
      if (rank != before) __stcs(ranks() + vertex, rank);
      share_out(vertex, rank, portion);
    });
  }

  // New values are streamed, to leave the cache to the shares that are being gathered.
  __device__ void share_out(int64_t vertex, Real rank, Real portion) {
    __stcs(shares(progress.iteration) + (args.slots ? __ldcs(args.slots + vertex) : vertex),
           rank * portion);
    if (portion == 0) totals.dangling += rank;
  }
};

}  // namespace

GRAPH_KERNEL(640, 2, page_rank_float32, PageRankArgs, Walk<Arcs, float, false>)
GRAPH_KERNEL(512, 2, page_rank_float64, PageRankArgs, Walk<Arcs, double, true>)
