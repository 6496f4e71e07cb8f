// A graph's arcs in compressed rows, and the pieces into which rows are cut to share out work.
#pragma once

#include "core/element.cuh"
#include "core/grid.cuh"

inline namespace go {

// A longer row is cut into pieces, so that a hub spreads over many warps.
constexpr int32_t piece_arcs = 512;

// A mask's ranks count its set bits before every group of this many words.
constexpr int32_t words_per_rank = 4;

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

// A list that threads are adding pieces to.
struct PieceList {
  Piece* pieces;
  uint32_t* size;
};

// A list that is complete, and ready to be walked.
struct Listed {
  const Piece* pieces;
  uint32_t size;
};

// Scratch for the operators that go over all rows. What it has room for is chosen by csr.Sweeps.
struct Sweep {
  PieceList list;
  void* partials;  // what is known so far of each row's result
};

}  // namespace go

__device__ inline bool has_bit(const uint64_t* bitmap, int64_t i) {
  return bitmap[i / 64] >> i % 64 & 1;
}

__device__ inline bool is_kept(const Rows& rows, int64_t arc) {
  return !rows.mask || has_bit(rows.mask, arc);
}

// Arcs are read once, so they are streamed. That leaves the cache to the vertices' state.
__device__ inline int32_t target_of(const Rows& rows, int64_t arc) {
  return __ldcs(rows.targets + arc);
}

// Reads a number of any type that weights are stored in. An absent one is 1.
__device__ inline double weight_at(const void* weights, Element type, int64_t i) {
  switch (type) {
    case Element::int32:
      return __ldcs(static_cast<const int32_t*>(weights) + i);
    case Element::float32:
      return __ldcs(static_cast<const float*>(weights) + i);
    case Element::float64:
      return __ldcs(static_cast<const double*>(weights) + i);
    default:
      return 1;
  }
}

__device__ inline void set_weight(void* weights, Element type, int64_t i, double weight) {
  if (type == Element::int32) static_cast<int32_t*>(weights)[i] = weight;
  if (type == Element::float32) static_cast<float*>(weights)[i] = weight;
  if (type == Element::float64) static_cast<double*>(weights)[i] = weight;
}

// An arc as algorithms see it. Its weight is only read if they ask for it.
class Arc {
 public:
  __device__ Arc(const Rows& rows, int64_t index, int32_t source, int32_t target)
      : source(source),
        target(target),
        weights_(rows.weights),
        type_(rows.weight_type),
        index_(index) {}

  __device__ Arc(const Rows& rows, int64_t index, int32_t source)
      : Arc(rows, index, source, target_of(rows, index)) {}

  __device__ double weight() const { return weight_at(weights_, type_, index_); }

  // Quicker than weight(), for a caller that knows how the weights are stored.
  template <class Stored>
  __device__ Stored stored_weight() const {
    return __ldcs(static_cast<const Stored*>(weights_) + index_);
  }

  __device__ int64_t index() const { return index_; }

  int32_t source, target;

 private:
  const void* weights_;
  Element type_;
  int64_t index_;
};

// The `look` of an algorithm that has nothing to read ahead.
struct Itself {
  template <class T>
  __device__ T operator()(const T& seen) const {
    return seen;
  }
};

// The row of a number beyond the last vertex is empty, which suits loops over each_by_warp().
__device__ inline Span row_of(const Rows& rows, int64_t vertex) {
  if (vertex >= rows.vertex_count) return {};
  return {rows.offsets[vertex], rows.offsets[vertex + 1]};
}

__device__ inline int32_t source_of(const Rows& rows, int64_t arc) {
  return count_below(rows.offsets, rows.vertex_count, arc + 1) - 1;
}

// The arc between two vertices, or none. The rows must be sorted.
__device__ inline int64_t find_arc(const Rows& rows, int32_t source, int32_t target) {
  const Span row = row_of(rows, source);
  const int64_t arc = row.first + count_below(rows.targets + row.first, row.size(), target);
  return arc < row.limit && rows.targets[arc] == target ? arc : none;
}

template <int32_t length>
__device__ int64_t pieces_in(Span row) {
  return (row.size() + length - 1) / length;
}

// Writes the pieces of a row, and returns where they end.
template <int32_t length>
__device__ Piece* cut_row(Piece* piece, int32_t vertex, Span row) {
  for (int64_t first = row.first; first < row.limit; first += length) {
    *piece++ = {first, vertex, int32_t(min(row.limit - first, int64_t{length}))};
  }
  return piece;
}

// Adds a row to a list, in as many pieces as it needs. An empty row needs none.
template <int32_t length = piece_arcs>
__device__ void push_row(const PieceList& list, int32_t vertex, Span row) {
  if (row.size() == 0) return;
  const uint32_t at =
      row.size() <= length ? reserve(*list.size) : atomicAdd(list.size, pieces_in<length>(row));
  cut_row<length>(list.pieces + at, vertex, row);
}

// Each lane brings a piece. The warp shares out all their arcs evenly, and calls
// visit(the piece's vertex, the arc's index) for each.
template <class Visit>
__device__ void share_arcs(Piece piece, Visit visit) {
  const Warp warp = this_warp();
  const int32_t through = cg::inclusive_scan(warp, piece.count);
  const int32_t total = warp.shfl(through, warp_lanes - 1);
  const int64_t shift = piece.first - (through - piece.count);
  for (int32_t base = 0; base < total; base += warp_lanes) {
    const int32_t i = base + warp.thread_rank();
    // A binary search over the lanes finds the one whose piece holds the warp's i-th arc.
    int owner = 0;
    for (int step = warp_lanes / 2; step > 0; step /= 2) {
      if (warp.shfl(through, owner + step - 1) <= i) owner += step;
    }
    const int64_t arc = warp.shfl(shift, owner) + i;
    const int32_t vertex = warp.shfl(piece.vertex, owner);
    if (i < total) visit(vertex, arc);
  }
}

// Deals a list out to the lanes, and calls take(piece) with whole warps. A lane's piece may be
// empty: a short list is spread thinly, since its time is that of the busiest warp.
// In a long list, each `run` of neighbouring pieces stays in one warp.
template <uint32_t run = 1, class Take>
__device__ void deal_pieces(const Rows& rows, Listed list, Take take) {
  const uint32_t warps = thread_count() / warp_lanes, lane = threadIdx.x % warp_lanes;
  const uint32_t fill_a_warp = float(warp_lanes) * rows.vertex_count / (rows.arc_count + 1);
  const uint32_t lanes = min(max(list.size / warps + 1, fill_a_warp), uint32_t{warp_lanes});
  const uint32_t together = lanes == warp_lanes ? run : 1;
  // Consecutive groups go to different blocks, and a hub's pieces to different groups.
  const uint32_t groups = (list.size + lanes - 1) / lanes;
  for (uint32_t group = threadIdx.x / warp_lanes * gridDim.x + blockIdx.x; group < groups;
       group += warps) {
    const uint64_t i = (group + uint64_t{lane / together} * groups) * together + lane % together;
    take(lane < lanes && i < list.size ? list.pieces[i] : Piece{});
  }
}
