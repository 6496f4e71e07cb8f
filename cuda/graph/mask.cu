// From a choice of edges to a bit for each arc. The Go side is gocore/internal/csr/mask.go.
#include "graph/edge_ends.cuh"
#include "ops/edge_order.cuh"

inline namespace go {

struct MaskArgs {
  GridLink grid;
  EdgeOrder order;
  // Each arc's reverse. If that is null, the k-th copy of an arc belongs with the k-th of its
  // reverse.
  const int64_t* reverses;
  const uint64_t* within;  // the mask of the graph that is masked again, or null
  // If the choice follows these edges and not the graph's own, the rows are sorted and there are
  // marks.
  EdgeEnds ends;
  uint32_t* marks;  // four bits for each arc, cleared by Go
  bool has_repeats;
  const uint8_t* choice;
  int64_t first_bit;  // none if the choice has a byte for each edge
  uint32_t* mask;     // cleared by Go
  int64_t words;      // of 64 bits
  int64_t* ranks;
  int64_t rank_count;
};

}  // namespace go

namespace {

__device__ bool is_chosen(const MaskArgs& args, int64_t edge) {
  if (args.first_bit == none) return args.choice[edge];
  return args.choice[(args.first_bit + edge) / 8] >> (args.first_bit + edge) % 8 & 1;
}

// The warp adds the bits of its 32 arcs to their word, which no other warp writes.
__device__ void keep_by_warp(const MaskArgs& args, int64_t arc, bool kept) {
  const uint32_t bits = this_warp().ballot(kept && (!args.within || has_bit(args.within, arc)));
  if (arc % warp_lanes == 0) args.mask[arc / warp_lanes] |= bits;
}

// The first of the parallel arcs that an arc is one of, in sorted rows.
__device__ int64_t first_copy(const Rows& rows, int64_t arc, int32_t source) {
  const bool is_repeat = arc > rows.offsets[source] && rows.targets[arc - 1] == rows.targets[arc];
  return is_repeat ? find_arc(rows, source, rows.targets[arc]) : arc;
}

__device__ int64_t reverse_of(const MaskArgs& args, int64_t arc, int32_t source) {
  const Rows& rows = args.order.rows;
  if (args.reverses) return args.reverses[arc];
  return find_arc(rows, rows.targets[arc], source) + arc - first_copy(rows, arc, source);
}

__device__ void follow_own_edges(const MaskArgs& args, Grid& grid) {
  const Rows& rows = args.order.rows;
  // With numbers, both arcs of an edge can look it up.
  EdgeOrder order = args.order;
  order.symmetric &= !order.numbers;
  for_edges_in_order(order, grid, [&](int64_t arc, int32_t, int64_t edge) {
    keep_by_warp(args, arc, edge != none && is_chosen(args, edge));
  });
  if (!order.symmetric) return;
  grid.sync();
  // The arcs that point down copy their reverses' bits, which no longer change.
  for_arcs_in_order(rows, [&](int64_t arc, int32_t source) {
    const bool points_down = source != none && rows.targets[arc] < source;
    const int64_t reverse = points_down ? reverse_of(args, arc, source) : none;
    keep_by_warp(args, arc, reverse != none && (args.mask[reverse / 32] >> reverse % 32 & 1));
  });
}

// The marks of an edge are at its first copy in the rows.
constexpr uint32_t some_chosen = 1, some_dropped = 2, has_copy = 4;

// Adds a mark to an arc, and returns those that it had.
__device__ uint32_t mark(const MaskArgs& args, int64_t arc, uint32_t added) {
  return arc == none ? 0 : atomicOr(&args.marks[arc / 8], added << arc % 8 * 4) >> arc % 8 * 4;
}

// Returns whether the list keeps some copies of an edge and drops others, while the graph has
// several. It is then unknown which of them are meant.
__device__ bool follow_given_edges(const MaskArgs& args, Grid& grid) {
  const Rows& rows = args.order.rows;
  for (const int64_t edge : each(args.ends.count)) {
    const uint32_t verdict = is_chosen(args, edge) ? some_chosen : some_dropped;
    if (verdict == some_dropped && !args.has_repeats) continue;
    const int32_t source = at(args.ends.source, edge), target = at(args.ends.target, edge);
    mark(args, find_arc(rows, source, target), verdict);
    if (args.order.symmetric) mark(args, find_arc(rows, target, source), verdict);
  }
  grid.sync();
  bool is_ambiguous = false;
  for_arcs_in_order(rows, [&](int64_t arc, int32_t source) {
    const int64_t first =
        source != none && is_kept(rows, arc) ? first_copy(rows, arc, source) : none;
    const uint32_t marks = first == none ? 0 : args.marks[first / 8] >> first % 8 * 4;
    if (marks & some_chosen && marks & some_dropped)
      is_ambiguous |= (mark(args, first, has_copy) & has_copy) != 0;
    keep_by_warp(args, arc, marks & some_chosen);
  });
  return grid.vote(is_ambiguous);
}

}  // namespace

GRID_KERNEL(512, 3) mask_arcs(const __grid_constant__ MaskArgs args) {
  Grid grid(args.grid);
  if (!args.marks) {
    follow_own_edges(args, grid);
  } else if (follow_given_edges(args, grid)) {
    return grid.report(Outcome::bad_input);
  }
  grid.sync();
  const auto bits_of_group = [&](int64_t group) {
    int bits = 0;
    for (int64_t word = group * words_per_rank;
         word < min((group + 1) * words_per_rank, args.words); ++word) {
      bits += __popcll(reinterpret_cast<const uint64_t*>(args.mask)[word]);
    }
    return bits;
  };
  grid.scan(args.rank_count, bits_of_group,
            [&](int64_t group, uint64_t before) { args.ranks[group] = before; });
}
