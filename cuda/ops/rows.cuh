// A graph's arcs, and the one balanced way in which kernels walk them.
#pragma once

#include "core/element.cuh"
#include "core/grid.cuh"

inline namespace go {

// A longer row is cut into pieces, so that a hub spreads over many warps.
constexpr int32_t piece_arcs = 512;

struct Rows {
  const int64_t* offsets;
  const int32_t* targets;
  const void* weights;
  const uint64_t* mask;  // a bit for each arc, or null
  int64_t arc_count;
  int32_t vertex_count;
  Element weight_type;  // absent, int32, float32 or float64
};

// Consecutive arcs of one vertex.
struct alignas(16) Piece {
  int64_t first;
  int32_t vertex;
  int32_t count;
};

// Room for pieces. Go clears the counts.
struct PieceList {
  Piece* pieces;
  uint32_t* size;
};

// Pieces that are ready to be walked.
struct Listed {
  const Piece* pieces;
  uint32_t size;
};

}  // namespace go

using Warp = Tile<warp_lanes>;

__device__ inline bool is_kept(const Rows& rows, int64_t arc) {
  return !rows.mask || (rows.mask[arc / 64] >> arc % 64 & 1);
}

// Arcs are read once, and must not push the per-vertex state out of the cache.
__device__ inline int32_t target_of(const Rows& rows, int64_t arc) {
  return __ldcs(rows.targets + arc);
}

template <class T>
__device__ T weight_of(const Rows& rows, int64_t arc) {
  switch (rows.weight_type) {
    case Element::int32:
      return __ldcs(static_cast<const int32_t*>(rows.weights) + arc);
    case Element::float32:
      return __ldcs(static_cast<const float*>(rows.weights) + arc);
    case Element::float64:
      return __ldcs(static_cast<const double*>(rows.weights) + arc);
    default:
      return 1;
  }
}

__device__ inline Span row_of(const Rows& rows, int64_t vertex) {
  if (vertex >= rows.vertex_count) return {};
  return {rows.offsets[vertex], rows.offsets[vertex + 1]};
}

// The number of ascending values that are below `value`.
template <class T>
__device__ int64_t count_below(const T* values, int64_t count, T value) {
  return partition_point(count, [&](int64_t i) { return values[i] < value; });
}

__device__ inline int32_t source_of(const Rows& rows, int64_t arc) {
  return count_below(rows.offsets, rows.vertex_count, arc + 1) - 1;
}

// Like each(), but whole warps stay in the loop together, so indices may pass the count.
__device__ inline Strided each_by_warp(int64_t count) {
  return each((count + warp_lanes - 1) / warp_lanes * warp_lanes);
}

template <int32_t length>
__device__ int64_t pieces_in(Span row) {
  return (row.limit - row.first + length - 1) / length;
}

template <int32_t length>
__device__ void cut_row(Piece* piece, int32_t vertex, Span row) {
  for (int64_t first = row.first; first < row.limit; first += length) {
    *piece++ = {first, vertex, int32_t(min(row.limit - first, int64_t{length}))};
  }
}

// Lists a row that has arcs, in as many pieces as it needs.
template <int32_t length = piece_arcs>
__device__ void push_row(const PieceList& list, int32_t vertex, Span row) {
  const int64_t arcs = row.limit - row.first;
  if (arcs == 0) return;
  const uint32_t at =
      arcs <= length ? reserve(*list.size) : atomicAdd(list.size, pieces_in<length>(row));
  cut_row<length>(list.pieces + at, vertex, row);
}

// Each lane brings a piece and a value. The warp shares out all their arcs evenly, and calls
// visit(the piece's value, arc) for those that the mask keeps.
template <class Value, class Visit>
__device__ void share_arcs(const Rows& rows, Piece piece, Value value, Visit visit) {
  const Warp warp = this_tile<warp_lanes>();
  const int32_t through = cg::inclusive_scan(warp, piece.count);
  const int32_t total = warp.shfl(through, warp_lanes - 1);
  const int64_t shift = piece.first - (through - piece.count);
  for (int32_t base = 0; base < total; base += warp_lanes) {
    const int32_t i = base + warp.thread_rank();
    int owner = 0;
    for (int step = warp_lanes / 2; step > 0; step /= 2) {
      if (warp.shfl(through, owner + step - 1) <= i) owner += step;
    }
    const int64_t arc = warp.shfl(shift, owner) + i;
    const Value owners_value = warp.shfl(value, owner);
    if (i < total && is_kept(rows, arc)) visit(owners_value, arc);
  }
}

// Deals a list out to the lanes, and calls take(piece) with whole warps; a piece may be empty. A
// short list is spread thinly, since its time is that of the busiest warp.
template <class Take>
__device__ void deal_pieces(const Rows& rows, Listed list, Take take) {
  const uint32_t warps = thread_count() / warp_lanes, lane = threadIdx.x % warp_lanes;
  const uint32_t fill_a_warp = float(warp_lanes) * rows.vertex_count / (rows.arc_count + 1);
  const uint32_t lanes = min(max(list.size / warps + 1, fill_a_warp), uint32_t{warp_lanes});
  // Neighbouring warps of the list are in different blocks, and a hub's pieces in different warps.
  const uint32_t groups = (list.size + lanes - 1) / lanes;
  for (uint32_t group = threadIdx.x / warp_lanes * gridDim.x + blockIdx.x; group < groups;
       group += warps) {
    const uint64_t i = group + uint64_t{lane} * groups;
    take(lane < lanes && i < list.size ? list.pieces[i] : Piece{});
  }
}

// Calls visit(describe(vertex), arc) for the arcs of a list.
template <class Describe, class Visit>
__device__ void for_listed_arcs(const Rows& rows, Listed list, Describe describe, Visit visit) {
  deal_pieces(rows, list,
              [&](Piece piece) { share_arcs(rows, piece, describe(piece.vertex), visit); });
}

// Calls visit(vertex, arc) for the arcs in span_of(vertex), for all vertices. The list must be
// empty, and what visit writes is not followed by a barrier.
template <class SpanOf, class Visit>
__device__ void for_arcs(const Rows& rows, const PieceList& hubs, Grid& grid, SpanOf span_of,
                         Visit visit) {
  for (const int64_t vertex : each_by_warp(rows.vertex_count)) {
    Span span = vertex < rows.vertex_count ? span_of(vertex) : Span{};
    if (span.limit - span.first > piece_arcs) {
      push_row(hubs, vertex, span);
      span = {};
    }
    share_arcs(rows, {span.first, 0, int32_t(span.limit - span.first)}, int32_t(vertex), visit);
  }
  grid.sync();
  for_listed_arcs(rows, {hubs.pieces, *hubs.size}, [](int32_t vertex) { return vertex; }, visit);
}

template <class Visit>
__device__ void for_all_arcs(const Rows& rows, const PieceList& hubs, Grid& grid, Visit visit) {
  for_arcs(rows, hubs, grid, [&](int64_t vertex) { return row_of(rows, vertex); }, visit);
}
