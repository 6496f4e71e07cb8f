// Pull PageRank. The method is described in gocore/graph/pagerank.go.
#include "rows.cuh"

inline namespace go {

struct PageRankArgs {
  GridLink grid;
  Rows out;  // with weights only if they are to be used
  Rows in;
  PieceList out_hubs;
  PieceList in_hubs;
  double* hub_sums;       // by vertex; only hubs' are touched
  const double* restart;  // null for a uniform one
  void* ranks;
  void* portions;  // 1 / a vertex's outgoing weight, or 0
  void* shares;    // two arrays of rank * portion
  double alpha;
  double tolerance;
  int32_t max_iterations;
};

}  // namespace go

namespace {

constexpr int arcs_by_one_thread = 8;

template <class Term>
__device__ double sum_span(const Rows& rows, int64_t first, int64_t limit, int step, Term term) {
  double sum = 0;
#pragma unroll 4
  for (int64_t arc = first; arc < limit; arc += step) sum += is_kept(rows, arc) ? term(arc) : 0;
  return sum;
}

template <class Term>
__device__ double sum_by_warp(const Rows& rows, int64_t first, int64_t limit, Term term) {
  const Warp warp = this_tile<warp_lanes>();
  const double sum = sum_span(rows, first + warp.thread_rank(), limit, warp_lanes, term);
  return cg::reduce(warp, sum, cg::plus<double>());
}

__device__ void list_hubs(const Rows& rows, const PieceList& hubs, double* hub_sums) {
  for (const int64_t vertex : each(rows.vertex_count)) {
    const Span row = row_of(rows, vertex);
    if (row.limit - row.first <= piece_arcs) continue;
    push_row(hubs, vertex, row);
    hub_sums[vertex] = 0;
  }
}

// Calls finish(vertex, the sum of term(arc) over its row) for every vertex. A row is summed by a
// thread, by a warp or by many warps, as its length suggests.
template <class Term, class Finish>
__device__ void sum_rows(const Rows& rows, const PieceList& hubs, double* hub_sums, Grid& grid,
                         Term term, Finish finish) {
  const Warp warp = this_tile<warp_lanes>();
  if (const uint32_t pieces = *hubs.size) {
    for (const int64_t i : each(int64_t{pieces} * warp_lanes)) {
      const Piece piece = hubs.pieces[i / warp_lanes];
      const double sum = sum_by_warp(rows, piece.first, piece.first + piece.count, term);
      if (warp.thread_rank() == 0) atomicAdd(&hub_sums[piece.vertex], sum);
    }
    grid.sync();
  }
  for (const int64_t vertex : each_by_warp(rows.vertex_count)) {
    const Span row = row_of(rows, vertex);
    const int64_t arcs = row.limit - row.first;
    double sum = 0;
    if (arcs <= arcs_by_one_thread) {
      sum = sum_span(rows, row.first, row.limit, 1, term);
    } else if (arcs > piece_arcs) {
      sum = hub_sums[vertex];
      hub_sums[vertex] = 0;
    }
    const bool middling = arcs > arcs_by_one_thread && arcs <= piece_arcs;
    for (uint32_t open = warp.ballot(middling); open; open &= open - 1) {
      const uint32_t lane = __ffs(open) - 1;
      const double whole =
          sum_by_warp(rows, warp.shfl(row.first, lane), warp.shfl(row.limit, lane), term);
      if (warp.thread_rank() == lane) sum = whole;
    }
    if (vertex < rows.vertex_count) finish(vertex, sum);
  }
}

struct Totals {
  double change, dangling;

  __device__ Totals operator()(Totals a, Totals b) const {
    return {a.change + b.change, a.dangling + b.dangling};
  }
};

template <class Real, bool weighted>
__device__ void iterate(const PageRankArgs& args) {
  Grid grid(args.grid);
  const double uniform = 1.0 / args.out.vertex_count;
  Real *ranks = static_cast<Real*>(args.ranks), *portions = static_cast<Real*>(args.portions);
  Real *shares = static_cast<Real*>(args.shares), *next_shares = shares + args.out.vertex_count;

  Totals totals{};
  const auto begin = [&](int64_t vertex, double weight) {
    const Real portion = portions[vertex] = weight > 0 ? 1 / weight : 0;
    ranks[vertex] = uniform;
    shares[vertex] = Real(uniform) * portion;
    if (portion == 0) totals.dangling += uniform;
  };
  list_hubs(args.in, args.in_hubs, args.hub_sums);
  if (weighted || args.out.mask) {
    list_hubs(args.out, args.out_hubs, args.hub_sums);
    grid.sync();
    const auto weight = [&](int64_t arc) { return weight_of<double>(args.out, arc); };
    sum_rows(args.out, args.out_hubs, args.hub_sums, grid, weight, begin);
  } else {
    for (const int64_t vertex : each(args.out.vertex_count)) {
      begin(vertex, args.out.offsets[vertex + 1] - args.out.offsets[vertex]);
    }
  }
  totals = grid.reduce(totals, Totals{});

  for (int32_t iteration = 1; iteration <= args.max_iterations; ++iteration) {
    const double restarting = 1 - args.alpha + args.alpha * totals.dangling;
    totals = {};
    const auto inflow = [&](int64_t arc) -> double {
      const Real share = shares[target_of(args.in, arc)];
      return weighted ? share * weight_of<double>(args.in, arc) : share;
    };
    sum_rows(args.in, args.in_hubs, args.hub_sums, grid, inflow, [&](int64_t vertex, double sum) {
      const Real rank =
          args.alpha * sum + restarting * (args.restart ? args.restart[vertex] : uniform);
      const Real portion = __ldcs(portions + vertex);
      totals.change += fabs(rank - __ldcs(ranks + vertex));
      if (portion == 0) totals.dangling += rank;
      ranks[vertex] = rank;
      next_shares[vertex] = rank * portion;
    });
    if (grid.cancelled()) totals.change = NAN;
    totals = grid.reduce(totals, Totals{});
    if (isnan(totals.change)) return grid.report(Outcome::cancelled);
    if (totals.change < args.tolerance) return grid.report(Outcome::done, iteration, true);
    Real* const spent = shares;
    shares = next_shares, next_shares = spent;
  }
  grid.report(Outcome::done, args.max_iterations, false);
}

}  // namespace

GRID_KERNEL(512, 3) page_rank_float32(const __grid_constant__ PageRankArgs args) {
  iterate<float, false>(args);
}

GRID_KERNEL(512, 2) page_rank_float64(const __grid_constant__ PageRankArgs args) {
  iterate<double, true>(args);
}
