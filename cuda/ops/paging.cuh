// Walking arcs that are not all on the GPU. The design is described in docs/large-graphs.md, and
// the Go side is gocore/internal/pager.
#pragma once

#include "ops/rows.cuh"

inline namespace go {

constexpr int32_t max_fragments = 256;
constexpr int32_t progress_bytes = 128;

// Where a fragment can be read: in the static region, in a staging buffer or on the host. The
// pointers are indexed by arc, as those of Rows are.
struct alignas(16) Fragment {
  const int32_t* targets;
  const void* weights;
  const uint64_t* mask;
  bool readable;
  bool on_host;
};

// What an iteration wants of a fragment.
struct Demand {
  uint32_t pieces;
  uint32_t arcs;
};

struct Traffic {
  uint64_t direct_arcs;  // read from the host
  uint64_t iterations;
};

// A kernel begins or resumes its algorithm, and runs it until it pauses before an iteration. It is
// then launched for each turn of that iteration.
enum class Stage : int32_t { begin, turn, resume };

struct Paging {
  Stage stage;
  const Fragment* fragments;
  int32_t fragment_shift;  // a fragment has 2^shift arcs, and no fewer than a piece
  uint32_t pause_from;     // pieces in an iteration
  bool all_readable;
  Demand* demand;  // max_fragments, cleared by Go
  Traffic* traffic;
  void* progress;  // of a paused algorithm
  Listed turn;
  int64_t first_arc;  // arcs outside this range belong to other turns
  int64_t limit_arc;
};

}  // namespace go

// Rows that are read through the table of fragments.
class PagedRows {
 public:
  // The shape has all of Rows but the arrays that are indexed by arc.
  __device__ PagedRows(const Paging& paging, const Rows& shape) : paging_(paging), shape_(shape) {}

  __device__ ~PagedRows() {
    const Warp warp = this_tile<warp_lanes>();
    const uint64_t arcs = cg::reduce(warp, direct_arcs_, cg::plus<uint64_t>());
    if (arcs && warp.thread_rank() == 0) atomic_add(paging_.traffic->direct_arcs, arcs);
  }

  // Whether a row has arcs, all in one fragment of the static region.
  __device__ bool is_resident(Span row) const {
    if (row.first == row.limit || fragment_limit(row.first) < row.limit) return false;
    return fragment_of(row.first).readable && !fragment_of(row.first).on_host;
  }

  // Calls visit(describe(vertex), rows, arc) for the kept arcs of a list.
  template <class Describe, class Visit>
  __device__ void for_arcs(Listed list, Describe describe, Visit visit) {
    const Warp warp = this_tile<warp_lanes>();
    using Value = decltype(describe(0));
    const auto read_as = [&](Value value, int64_t arc) {
      read(arc, [&](const Rows& rows) { visit(value, rows, arc); });
    };
    deal_pieces(shape_, list, [&](Piece piece) {
      piece = readable_part(piece);
      const Value value = piece.count ? describe(piece.vertex) : Value{};
      for (uint32_t open = warp.ballot(is_long(piece)); open; open &= open - 1) {
        const uint32_t lane = __ffs(open) - 1;
        const Value owners_value = warp.shfl(value, lane);
        in_aligned_runs(piece, lane, [&](int64_t arc) { read_as(owners_value, arc); });
      }
      share_arcs(shape_, is_long(piece) ? Piece{} : piece, value, read_as);
    });
  }

  // Adds term(rows, arc) to sums[vertex], for the kept arcs of a list.
  template <class Term>
  __device__ void sum_arcs(Listed list, double* sums, Term term) {
    const Warp warp = this_tile<warp_lanes>();
    deal_pieces(shape_, list, [&](Piece piece) {
      piece = readable_part(piece);
      const auto add = [&](double& sum, int64_t arc) {
        read(arc, [&](const Rows& rows) { sum += term(rows, arc); });
      };
      double sum = 0;
      for (int i = 0; i < piece.count && !is_long(piece); ++i) add(sum, piece.first + i);
      for (uint32_t open = warp.ballot(is_long(piece)); open; open &= open - 1) {
        const uint32_t lane = __ffs(open) - 1;
        double part = 0;
        in_aligned_runs(piece, lane, [&](int64_t arc) { add(part, arc); });
        part = cg::reduce(warp, part, cg::plus<double>());
        if (warp.thread_rank() == lane) sum = part;
      }
      if (piece.count) atomicAdd(&sums[piece.vertex], sum);
    });
  }

  // The part of a list from list_in_order that this launch can have any work on.
  __device__ Listed in_turn(Listed list) const {
    const auto from = [&](int64_t arc) {
      return partition_point(list.size, [&](int64_t i) { return list.pieces[i].first < arc; });
    };
    const int64_t first = from(paging_.first_arc - piece_arcs);
    return {list.pieces + first, uint32_t(from(paging_.limit_arc) - first)};
  }

  // All threads must ask together.
  __device__ bool can_read(Grid& grid, Listed list) const {
    if (paging_.all_readable) return true;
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
      Demand* demand = &of_block[piece.first >> paging_.fragment_shift];
      want(demand[0], {1, head});
      want(demand[1], {1, piece.count - head});
    }
    __syncthreads();
    for (const int64_t i : fragments.by_thread()) want(paging_.demand[i], of_block[i]);
  }

 private:
  __device__ static bool is_long(Piece piece) { return piece.count > warp_lanes / 2; }

  __device__ const Fragment& fragment_of(int64_t arc) const {
    return paging_.fragments[arc >> paging_.fragment_shift];
  }

  __device__ int64_t fragment_limit(int64_t arc) const {
    return ((arc >> paging_.fragment_shift) + 1) << paging_.fragment_shift;
  }

  // A piece lies in one fragment or in two.
  __device__ Piece readable_part(Piece piece) const {
    int64_t first = max(piece.first, paging_.first_arc);
    int64_t limit = min(piece.first + piece.count, paging_.limit_arc);
    if (first >= limit) return {};
    const int64_t border = fragment_limit(first);
    if (!fragment_of(limit - 1).readable) limit = min(limit, border);
    if (!fragment_of(first).readable) first = min(limit, border);
    return {first, piece.vertex, int32_t(limit - first)};
  }

  // Calls use(the rows that hold an arc), if the mask keeps it.
  template <class Use>
  __device__ void read(int64_t arc, Use use) {
    const Fragment fragment = fragment_of(arc);
    Rows rows = shape_;
    rows.targets = fragment.targets, rows.weights = fragment.weights, rows.mask = fragment.mask;
    direct_arcs_ += fragment.on_host;
    if (is_kept(rows, arc)) use(rows);
  }

  // The warp walks one lane's piece. Each of its reads is then one request to the host, not two.
  template <class Visit>
  __device__ void in_aligned_runs(Piece piece, uint32_t lane, Visit visit) const {
    const Warp warp = this_tile<warp_lanes>();
    const int64_t first = warp.shfl(piece.first, lane);
    const int32_t count = warp.shfl(piece.count, lane);
    const int32_t lead = uintptr_t(fragment_of(first).targets + first) / 4 % warp_lanes;
    for (int32_t i = int32_t(warp.thread_rank()) - lead; i < count; i += warp_lanes) {
      if (i >= 0) visit(first + i);
    }
  }

  const Paging& paging_;
  const Rows& shape_;
  uint64_t direct_arcs_ = 0;
};

// Lists the rows that are wanted(vertex, row), in the order of their arcs. It ends with a barrier.
template <class Wanted>
__device__ Listed list_in_order(Grid& grid, const Rows& rows, Piece* pieces, Wanted wanted) {
  const auto wanted_row = [&](int32_t vertex) {
    const Span row = row_of(rows, vertex);
    return wanted(vertex, row) ? row : Span{};
  };
  const uint32_t size = grid.scan(
      rows.vertex_count, [&](int32_t vertex) { return pieces_in<piece_arcs>(wanted_row(vertex)); },
      [&](int32_t vertex, uint64_t at) {
        cut_row<piece_arcs>(pieces + at, vertex, wanted_row(vertex));
      });
  grid.sync();
  return {pieces, size};
}

// Runs a stage of an algorithm, which has these members:
//   progress           all that it must remember across a pause
//   begin(grid)
//   next(grid)         ends an iteration, from its barrier on, and says whether another follows
//   listed()           the arcs of this iteration
//   walk(rows, list)   does the iteration's work on some of them
template <class Algorithm>
__device__ void run_stage(const Paging& paging, GridLink link, PagedRows& rows,
                          Algorithm algorithm) {
  static_assert(sizeof(algorithm.progress) <= progress_bytes);
  auto& saved = *static_cast<decltype(algorithm.progress)*>(paging.progress);
  Grid grid(link);
  if (paging.stage == Stage::begin) {
    algorithm.begin(grid);
  } else {
    algorithm.progress = saved;
  }
  if (paging.stage == Stage::turn) return algorithm.walk(rows, paging.turn);

  while (algorithm.next(grid)) {
    const Listed list = algorithm.listed();
    if (thread_rank() == 0) ++paging.traffic->iterations;
    if (list.size >= paging.pause_from || !rows.can_read(grid, list)) {
      rows.report_demand(list);
      // Every thread has read the old progress, since next() has a barrier.
      if (thread_rank() == 0) saved = algorithm.progress;
      return grid.report(Outcome::paused, uintptr_t(list.pieces), list.size);
    }
    algorithm.walk(rows, list);
  }
}
