// Reading arcs that are not all on the GPU. The design is described in docs/dev/architecture.md,
// and the Go side is gocore/internal/pager.
#pragma once

#include "ops/rows.cuh"

inline namespace go {

constexpr int32_t max_fragments = 256;

// Where a fragment can be read: in the static region, in a staging buffer or on the host. The
// pointers are indexed by an arc's place in the whole graph, as those of Rows are.
struct alignas(16) Fragment {
  const int32_t* targets;
  const void* weights;
  const uint64_t* mask;
  bool readable;
  bool on_host;
};

// What a step wants of a fragment.
struct Demand {
  uint32_t pieces;
  uint32_t arcs;
};

struct Traffic {
  uint64_t direct_arcs;  // read from the host
  uint64_t steps;
};

struct FragmentTable {
  const Fragment* fragments;
  int32_t shift;      // a fragment has 2^shift arcs, and no fewer than a piece
  int64_t first_arc;  // arcs outside this range belong to other launches
  int64_t limit_arc;
  Demand* demand;  // max_fragments, cleared by Go
  Traffic* traffic;
};

}  // namespace go

class Fragments {
 public:
  // The shape has all of Rows but the arrays that are indexed by arc.
  __device__ Fragments(const FragmentTable& table, const Rows& shape)
      : table_(table), shape_(shape) {}

  __device__ ~Fragments() {
    const uint64_t arcs = cg::reduce(this_warp(), direct_arcs_, cg::plus<uint64_t>());
    if (arcs && this_warp().thread_rank() == 0) atomic_add(table_.traffic->direct_arcs, arcs);
  }

  // Whether a row has arcs, all in one fragment of the static region.
  __device__ bool is_resident(Span row) const {
    if (row.size() == 0 || fragment_limit(row.first) < row.limit) return false;
    return fragment_of(row.first).readable && !fragment_of(row.first).on_host;
  }

  // Calls visit(arc) for the kept arcs of a list, as far as this launch can read them.
  // The run is as for deal_pieces.
  template <uint32_t run = 1, class Visit>
  __device__ void walk(Listed list, Visit visit) {
    const auto read_one = [&](int32_t source, int64_t arc) { read(source, arc, visit); };
    deal_pieces<run>(shape_, list, [&](Piece piece) {
      piece = readable_part(piece);
      for_asking_lanes(is_long(piece), [&](uint32_t lane) { walk_by_warp(piece, lane, read_one); });
      share_arcs(is_long(piece) ? Piece{} : piece, read_one);
    });
  }

  // Like walk, but adds term(arc) to the sum of the arc's source.
  template <class Term>
  __device__ void add_up(Listed list, double* sums, Term term) {
    const Warp warp = this_warp();
    deal_pieces(shape_, list, [&](Piece piece) {
      piece = readable_part(piece);
      const auto add = [&](double& sum, int64_t index) {
        read(none, index, [&](const Arc& arc) { sum += term(arc); });
      };
      double sum = 0;
      for (int i = 0; i < piece.count && !is_long(piece); ++i) add(sum, piece.first + i);
      for_asking_lanes(is_long(piece), [&](uint32_t lane) {
        double part = 0;
        walk_by_warp(piece, lane, [&](int32_t, int64_t arc) { add(part, arc); });
        part = cg::reduce(warp, part, cg::plus<double>());
        if (warp.thread_rank() == lane) sum = part;
      });
      if (piece.count) atomicAdd(&sums[piece.vertex], sum);
    });
  }

  // Narrows a list whose pieces are in order to those that this launch can have work on.
  __device__ Listed within_launch(Listed list) const {
    const auto from = [&](int64_t arc) {
      return partition_point(list.size, [&](int64_t i) { return list.pieces[i].first < arc; });
    };
    const int64_t first = from(table_.first_arc - piece_arcs);
    return {list.pieces + first, uint32_t(from(table_.limit_arc) - first)};
  }

  // All threads must ask together.
  __device__ bool can_read(Grid& grid, Listed list) const {
    bool missing = false;
    for (const int64_t i : each(list.size)) {
      missing |= readable_part(list.pieces[i]).count < list.pieces[i].count;
    }
    return !grid.vote(missing);
  }

  // Tells Go how much of each fragment a list needs.
  __device__ void report_demand(Listed list) const {
    __shared__ Demand of_block[max_fragments];
    const Span fragments{0, max_fragments};
    for (const int64_t i : fragments.by_thread()) of_block[i] = {};
    __syncthreads();
    const auto want = [&](Demand& demand, Demand more) {
      if (more.arcs == 0) return;
      atomicAdd(&demand.pieces, more.pieces);
      atomicAdd(&demand.arcs, more.arcs);
    };
    for (const int64_t i : each(list.size)) {
      const Piece piece = list.pieces[i];
      const uint32_t head = min(fragment_limit(piece.first) - piece.first, int64_t{piece.count});
      Demand* demand = &of_block[piece.first >> table_.shift];
      want(demand[0], {1, head});
      want(demand[1], {1, piece.count - head});
    }
    __syncthreads();
    for (const int64_t i : fragments.by_thread()) want(table_.demand[i], of_block[i]);
  }

 private:
  __device__ static bool is_long(Piece piece) { return piece.count > warp_lanes / 2; }

  __device__ const Fragment& fragment_of(int64_t arc) const {
    return table_.fragments[arc >> table_.shift];
  }

  __device__ int64_t fragment_limit(int64_t arc) const {
    return ((arc >> table_.shift) + 1) << table_.shift;
  }

  // A piece lies in one fragment or in two, and either may be out of reach.
  __device__ Piece readable_part(Piece piece) const {
    int64_t first = max(piece.first, table_.first_arc);
    int64_t limit = min(piece.first + piece.count, table_.limit_arc);
    if (first >= limit) return {};
    const int64_t border = fragment_limit(first);
    if (!fragment_of(limit - 1).readable) limit = min(limit, border);
    if (!fragment_of(first).readable) first = min(limit, border);
    return {first, piece.vertex, int32_t(limit - first)};
  }

  template <class Visit>
  __device__ void read(int32_t source, int64_t arc, Visit visit) {
    const Fragment fragment = fragment_of(arc);
    Rows rows = shape_;
    rows.targets = fragment.targets, rows.weights = fragment.weights, rows.mask = fragment.mask;
    direct_arcs_ += fragment.on_host;
    if (is_kept(rows, arc)) visit(Arc(rows, arc, source));
  }

  // The warp walks one lane's piece, from the start of a cache line on. Each of its reads is then
  // one request to the host, and not two.
  template <class Visit>
  __device__ void walk_by_warp(Piece piece, uint32_t lane, Visit visit) const {
    const Warp warp = this_warp();
    const int64_t first = warp.shfl(piece.first, lane);
    const int32_t count = warp.shfl(piece.count, lane), source = warp.shfl(piece.vertex, lane);
    const int32_t lead = uintptr_t(fragment_of(first).targets + first) / 4 % warp_lanes;
    for (int32_t i = int32_t(warp.thread_rank()) - lead; i < count; i += warp_lanes) {
      if (i >= 0) visit(source, first + i);
    }
  }

  const FragmentTable& table_;
  const Rows& shape_;
  uint64_t direct_arcs_ = 0;
};
