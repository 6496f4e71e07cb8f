// Pull PageRank. The method is described in gocore/graph/pagerank.go.
#include "graph/ranks.cuh"
#include "ops/rows.cuh"

inline namespace go {

// Hubs are cut finer here, so that the sources of a piece lie closer together.
constexpr int32_t pull_piece_arcs = 128;

struct PageRankArgs {
  GridLink grid;
  Rows out;  // with weights only if they are to be used
  Rows in;
  PieceList hubs;
  PieceList ordered_hubs;
  double* hub_sums;  // by vertex; only hubs' are touched
  Ranking ranking;   // with room for two arrays of shares
};

}  // namespace go

namespace {

constexpr int arcs_by_one_thread = 16;
constexpr int arcs_at_once = 4;
constexpr int source_bands = 32;

// Sums term(target, arc) over `count` arcs that lie `step` apart. Targets are read several at a
// time, so that their loads and the gathers that depend on them overlap.
template <class Real, bool masked, class Term>
__device__ Real sum_arcs(const Rows& rows, int64_t first, int count, int step, Term term) {
  Real sum = 0;
  for (int base = 0; base < count; base += arcs_at_once * step) {
    int32_t targets[arcs_at_once];
#pragma unroll
    for (int i = 0; i < arcs_at_once; ++i) {
      const int at = base + i * step;
      const bool kept = at < count && (!masked || is_kept(rows, first + at));
      targets[i] = !kept       ? none
                   : step == 1 ? rows.targets[first + at]
                               : target_of(rows, first + at);
    }
    Real terms[arcs_at_once];
#pragma unroll
    for (int i = 0; i < arcs_at_once; ++i) {
      terms[i] = targets[i] == none ? 0 : term(targets[i], first + base + i * step);
    }
#pragma unroll
    for (int i = 0; i < arcs_at_once; ++i) sum += terms[i];
  }
  return sum;
}

template <class Real, bool masked, class Term>
__device__ Real sum_by_warp(const Rows& rows, int64_t first, int count, Term term) {
  const Warp warp = this_tile<warp_lanes>();
  const int lane = warp.thread_rank();
  const Real sum = sum_arcs<Real, masked>(rows, first + lane, count - lane, warp_lanes, term);
  return cg::reduce(warp, sum, cg::plus<Real>());
}

// It ends with a barrier.
__device__ void list_hubs(const Rows& rows, const PieceList& hubs, double* hub_sums, Grid& grid) {
  if (thread_rank() == 0) *hubs.size = 0;
  grid.sync();
  for (const int64_t vertex : each(rows.vertex_count)) {
    const Span row = row_of(rows, vertex);
    if (row.limit - row.first <= piece_arcs) continue;
    push_row<pull_piece_arcs>(hubs, vertex, row);
    hub_sums[vertex] = 0;
  }
  grid.sync();
}

// Gathering is bound by cache misses. Where rows are sorted, taking the pieces by bands of their
// sources keeps the shares that are wanted at one time in the cache. It ends with a barrier.
__device__ void order_by_source(const Rows& rows, const PieceList& from, const PieceList& to,
                                Grid& grid) {
  const uint32_t size = *from.size;
  if (size == 0) return;
  // The band rides above the count for a while.
  constexpr int32_t tag = 2 * pull_piece_arcs;
  for (const int64_t i : each(size)) {
    Piece& piece = from.pieces[i];
    const int64_t middle = rows.targets[piece.first + piece.count / 2];
    piece.count += tag * (middle * source_bands / rows.vertex_count);
  }
  for (int band = 0; band < source_bands; ++band) {
    for (const int64_t i : each(size)) {
      const Piece piece = from.pieces[i];
      if (piece.count / tag != band) continue;
      to.pieces[reserve(*to.size)] = {piece.first, piece.vertex, piece.count % tag};
    }
    grid.sync();
  }
}

// Calls finish(vertex, the sum of the terms of its row) for every vertex. A row is summed by a
// thread, by a warp or by many warps, as its length suggests.
template <class Real, bool masked, class Term, class Finish>
__device__ void sum_rows(const Rows& rows, const PieceList& hubs, double* hub_sums, Grid& grid,
                         Term term, Finish finish) {
  const Warp warp = this_tile<warp_lanes>();
  if (const uint32_t pieces = *hubs.size) {
    for (const int64_t i : each(int64_t{pieces} * warp_lanes)) {
      const Piece piece = hubs.pieces[i / warp_lanes];
      const double sum = sum_by_warp<Real, masked>(rows, piece.first, piece.count, term);
      if (warp.thread_rank() == 0) atomicAdd(&hub_sums[piece.vertex], sum);
    }
    grid.sync();
  }
  for (const int64_t vertex : each_by_warp(rows.vertex_count)) {
    const Span row = row_of(rows, vertex);
    const int arcs = min(row.limit - row.first, int64_t{piece_arcs + 1});
    Real sum = 0;
    if (arcs <= arcs_by_one_thread) {
      sum = sum_arcs<Real, masked>(rows, row.first, arcs, 1, term);
    } else if (arcs > piece_arcs) {
      sum = hub_sums[vertex];
      hub_sums[vertex] = 0;
    }
    const bool middling = arcs > arcs_by_one_thread && arcs <= piece_arcs;
    for (uint32_t open = warp.ballot(middling); open; open &= open - 1) {
      const uint32_t lane = __ffs(open) - 1;
      const Real whole =
          sum_by_warp<Real, masked>(rows, warp.shfl(row.first, lane), warp.shfl(arcs, lane), term);
      if (warp.thread_rank() == lane) sum = whole;
    }
    if (vertex < rows.vertex_count) finish(vertex, sum);
  }
}

// The general form allows weights and a mask, which the other has no registers to spare for.
template <class Real, bool general>
__device__ void iterate(const PageRankArgs& args) {
  Grid grid(args.grid);
  const int32_t vertices = args.out.vertex_count;
  Real *shares = static_cast<Real*>(args.ranking.shares), *next_shares = shares + vertices;

  Ranks<Real> first(args.ranking, vertices, 0);
  const auto begin = [&](int64_t vertex, double weight) { first.begin(vertex, weight, shares); };
  if (general) {
    list_hubs(args.out, args.hubs, args.hub_sums, grid);
    const auto weight = [&](int32_t, int64_t arc) { return weight_of<double>(args.out, arc); };
    sum_rows<double, true>(args.out, args.hubs, args.hub_sums, grid, weight, begin);
  } else {
    for (const int64_t vertex : each(vertices)) {
      begin(vertex, args.out.offsets[vertex + 1] - args.out.offsets[vertex]);
    }
  }

  double dangling;
  if (!first.go_on(grid, 0, dangling)) return;
  list_hubs(args.in, args.hubs, args.hub_sums, grid);
  order_by_source(args.in, args.hubs, args.ordered_hubs, grid);

  for (int32_t iteration = 1;; ++iteration) {
    Ranks<Real> ranks(args.ranking, vertices, dangling);
    const auto inflow = [&](int32_t source, int64_t arc) -> Real {
      return general ? shares[source] * weight_of<double>(args.in, arc) : shares[source];
    };
    const auto update = [&](int64_t vertex, double sum) { ranks.update(vertex, sum, next_shares); };
    sum_rows<Real, general>(args.in, args.ordered_hubs, args.hub_sums, grid, inflow, update);
    if (!ranks.go_on(grid, iteration, dangling)) return;
    Real* const spent = shares;
    shares = next_shares, next_shares = spent;
  }
}

}  // namespace

GRID_KERNEL(640, 2) page_rank_float32(const __grid_constant__ PageRankArgs args) {
  iterate<float, false>(args);
}

GRID_KERNEL(512, 2) page_rank_float64(const __grid_constant__ PageRankArgs args) {
  iterate<double, true>(args);
}
