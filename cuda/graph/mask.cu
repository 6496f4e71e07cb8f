// From a choice of edges to a bit for each arc. The Go side is gocore/internal/csr/mask.go.
#include "graph/edge_ends.cuh"
#include "ops/edge_order.cuh"

inline namespace go {

struct MaskArgs {
  GridLink grid;
  EdgeOrder order;  // If it is symmetric or `ends` is given, its rows ascend without repeats.
  EdgeEnds ends;    // the edges that the choice follows, unless those are the graph's own
  bool follows_own_edges;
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
  const uint32_t bits = this_warp().ballot(kept);
  if (arc % warp_lanes == 0) args.mask[arc / warp_lanes] |= bits;
}

__device__ void follow_own_edges(const MaskArgs& args, Grid& grid) {
  const Rows& rows = args.order.rows;
  for_edges_in_order(args.order, grid, [&](int64_t arc, int32_t, int64_t edge) {
    keep_by_warp(args, arc, edge != none && is_chosen(args, edge));
  });
  if (!args.order.symmetric) return;
  grid.sync();
  // The arcs that point down copy their reverses' bits, which no longer change.
  for_arcs_in_order(rows, [&](int64_t arc, int32_t source) {
    const bool points_down = source != none && rows.targets[arc] < source;
    const int64_t reverse = points_down ? find_arc(rows, rows.targets[arc], source) : none;
    keep_by_warp(args, arc, reverse != none && (args.mask[reverse / 32] >> reverse % 32 & 1));
  });
}

__device__ void follow_given_edges(const MaskArgs& args) {
  const auto keep = [&](int32_t source, int32_t target) {
    const int64_t arc = find_arc(args.order.rows, source, target);
    if (arc != none && is_kept(args.order.rows, arc))
      atomicOr(&args.mask[arc / 32], 1u << arc % 32);
  };
  for (const int64_t edge : each(args.ends.count)) {
    if (!is_chosen(args, edge)) continue;
    const int32_t source = at(args.ends.source, edge), target = at(args.ends.target, edge);
    keep(source, target);
    if (args.order.symmetric) keep(target, source);
  }
}

}  // namespace

GRID_KERNEL(512, 3) mask_arcs(const __grid_constant__ MaskArgs args) {
  Grid grid(args.grid);
  if (args.follows_own_edges) {
    follow_own_edges(args, grid);
  } else {
    follow_given_edges(args);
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
