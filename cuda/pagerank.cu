// Pull PageRank. The method is described in gocore/graph/pagerank.go.
#include "ranks.cuh"
#include "rows.cuh"

inline namespace go {

// A longer row is listed, in pieces of pull_piece_arcs.
constexpr int32_t longest_unlisted_row = 16;
constexpr int32_t pull_piece_arcs = 128;

struct PageRankArgs {
  GridLink grid;
  Rows out;  // with weights only if they are to be used
  Rows in;
  PieceList listed;
  PieceList ordered;
  double* listed_sums;  // by vertex; only those of listed rows are touched
  Ranking ranking;      // with room for two arrays of shares
};

}  // namespace go

namespace {

constexpr int arcs_at_once = 4;
constexpr int lanes_for_a_piece = 16;
constexpr int source_bands = 8;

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

__device__ void list_long_rows(const Rows& rows, const PieceList& list, double* sums, Grid& grid) {
  for (const int64_t vertex : each(rows.vertex_count)) {
    const Span row = row_of(rows, vertex);
    if (row.limit - row.first <= longest_unlisted_row) continue;
    push_row<pull_piece_arcs>(list, vertex, row);
    sums[vertex] = 0;
  }
  grid.sync();
}

// Gathering is bound by cache misses. In a sorted row a piece's sources lie close together, so
// taking the pieces band by band keeps the shares that are wanted at one time in the cache.
// Pieces that reach across half of all sources have a band of their own.
__device__ void order_by_source(const Rows& rows, const PieceList& from, const PieceList& to,
                                Grid& grid) {
  const uint32_t size = *from.size;
  if (size == 0) return;
  constexpr int32_t tag = 2 * pull_piece_arcs;
  for (const int64_t i : each(size)) {
    Piece& piece = from.pieces[i];
    const int64_t low = rows.targets[piece.first],
                  high = rows.targets[piece.first + piece.count - 1];
    const bool wide = abs(high - low) > rows.vertex_count / 2;
    piece.count +=
        tag * (wide ? source_bands : (low + high) / 2 * source_bands / rows.vertex_count);
  }
  for (int band = 0; band <= source_bands; ++band) {
    for (const int64_t i : each(size)) {
      const Piece piece = from.pieces[i];
      if (piece.count / tag == band)
        to.pieces[reserve(*to.size)] = {piece.first, piece.vertex, piece.count % tag};
    }
    grid.sync();
  }
}

// Calls finish(vertex, the sum of the terms of its row) for every vertex.
template <class Real, bool masked, class Term, class Finish>
__device__ void sum_rows(const Rows& rows, const PieceList& list, double* listed_sums, Grid& grid,
                         Term term, Finish finish) {
  if (const uint32_t pieces = *list.size) {
    const auto tile = this_tile<lanes_for_a_piece>();
    const int lane = tile.thread_rank();
    for (const int64_t i : each(int64_t{pieces} * lanes_for_a_piece)) {
      const Piece piece = list.pieces[i / lanes_for_a_piece];
      const Real part = sum_arcs<Real, masked>(rows, piece.first + lane, piece.count - lane,
                                               lanes_for_a_piece, term);
      const double sum = cg::reduce(tile, part, cg::plus<Real>());
      if (lane == 0) atomicAdd(&listed_sums[piece.vertex], sum);
    }
    grid.sync();
  }
  for (const int64_t vertex : each(rows.vertex_count)) {
    const int64_t first = rows.offsets[vertex], arcs = rows.offsets[vertex + 1] - first;
    Real sum;
    if (arcs <= longest_unlisted_row) {
      sum = sum_arcs<Real, masked>(rows, first, arcs, 1, term);
    } else {
      sum = listed_sums[vertex];
      listed_sums[vertex] = 0;
    }
    finish(vertex, sum);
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
    list_long_rows(args.out, args.listed, args.listed_sums, grid);
    const auto weight = [&](int32_t, int64_t arc) { return weight_of<double>(args.out, arc); };
    sum_rows<double, true>(args.out, args.listed, args.listed_sums, grid, weight, begin);
  } else {
    for (const int64_t vertex : each(vertices)) {
      begin(vertex, args.out.offsets[vertex + 1] - args.out.offsets[vertex]);
    }
  }

  double dangling;
  if (!first.go_on(grid, 0, dangling)) return;
  if (thread_rank() == 0) *args.listed.size = 0;
  grid.sync();
  list_long_rows(args.in, args.listed, args.listed_sums, grid);
  order_by_source(args.in, args.listed, args.ordered, grid);

  for (int32_t iteration = 1;; ++iteration) {
    Ranks<Real> ranks(args.ranking, vertices, dangling);
    const auto inflow = [&](int32_t source, int64_t arc) -> Real {
      return general ? shares[source] * weight_of<double>(args.in, arc) : shares[source];
    };
    const auto update = [&](int64_t vertex, double sum) { ranks.update(vertex, sum, next_shares); };
    sum_rows<Real, general>(args.in, args.ordered, args.listed_sums, grid, inflow, update);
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
