// What PageRank does for each vertex. The method is described in gocore/graph/pagerank.go.
#pragma once

#include "core/grid.cuh"

inline namespace go {

struct Ranking {
  const double* restart;  // null for a uniform one
  void* ranks;
  void* portions;  // 1 / a vertex's outgoing weight, or 0
  void* shares;    // rank * portion
  double alpha;
  double tolerance;
  int32_t max_iterations;
};

}  // namespace go

// One thread's part in one iteration. Iteration 0 sets the ranks to begin with.
template <class Real>
class Ranks {
 public:
  // `dangling` is the rank of the vertices without outgoing weight, after the iteration before.
  __device__ Ranks(const Ranking& ranking, int32_t vertex_count, double dangling)
      : ranking_(ranking),
        uniform_(1.0 / vertex_count),
        restarting_(1 - ranking.alpha + ranking.alpha * dangling) {}

  __device__ void begin(int64_t vertex, double outgoing_weight, Real* shares) {
    const Real portion = portions()[vertex] = outgoing_weight > 0 ? 1 / outgoing_weight : 0;
    store(vertex, uniform_, portion, shares);
  }

  __device__ void update(int64_t vertex, double inflow, Real* shares) {
    const double restart = ranking_.restart ? ranking_.restart[vertex] : uniform_;
    const Real rank = ranking_.alpha * inflow + restarting_ * restart;
    totals_.change += fabs(rank - __ldcs(ranks() + vertex));
    store(vertex, rank, __ldcs(portions() + vertex), shares);
  }

  // Ends the iteration with a barrier. After the last, it reports their number and whether the
  // ranks converged.
  __device__ bool go_on(Grid& grid, int32_t iteration, double& dangling) {
    if (grid.cancelled()) totals_.change = NAN;
    const Totals all = grid.reduce(totals_, Totals{});
    dangling = all.dangling;
    const bool converged = iteration > 0 && all.change < ranking_.tolerance;
    if (!converged && iteration < ranking_.max_iterations && !isnan(all.change)) return true;
    grid.report(Outcome::done, iteration, converged);
    return false;
  }

 private:
  struct Totals {
    double change, dangling;

    __device__ Totals operator()(Totals a, Totals b) const {
      return {a.change + b.change, a.dangling + b.dangling};
    }
  };

  __device__ Real* ranks() const { return static_cast<Real*>(ranking_.ranks); }
  __device__ Real* portions() const { return static_cast<Real*>(ranking_.portions); }

  __device__ void store(int64_t vertex, Real rank, Real portion, Real* shares) {
    if (portion == 0) totals_.dangling += rank;
    // Streamed, to leave the cache to the shares that are being gathered.
    __stcs(ranks() + vertex, rank);
    __stcs(shares + vertex, rank * portion);
  }

  const Ranking& ranking_;
  const double uniform_, restarting_;
  Totals totals_{};
};
