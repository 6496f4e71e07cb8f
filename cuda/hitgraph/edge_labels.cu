// Edges compared with the true ones. The rules are in gocore/hitgraph/labels.go and rates.go.
#include "core/grid.cuh"
#include "graph/edge_ends.cuh"

inline namespace go {

// A hash table of pairs of hits, in either direction. It is at most half full.
struct PairTable {
  uint64_t* pairs;
  uint64_t mask;
  int64_t hit_limit;  // Positions must be below it.
};

struct LabelArgs {
  GridLink grid;
  EdgeEnds edges;
  EdgeEnds truth;
  PairTable table;
  bool* labels;
};

// Level n holds the pairs whose best score is above n - 1 of the cuts, and level 0 the true pairs
// that are no edge.
struct LevelCounts {
  uint64_t found;  // true pairs of a target
  uint64_t wrong;
};

struct TallyArgs {
  GridLink grid;
  EdgeEnds edges;
  EdgeEnds truth;
  PairTable table;
  Reals scores;  // may be null
  const double* cuts;
  int32_t cut_count;
  const uint8_t* target;  // or null
  uint32_t* levels;       // by slot
  uint8_t* is_true;
  LevelCounts* counts;  // cleared by Go
};

}  // namespace go

namespace {

constexpr uint64_t no_pair = UINT64_MAX;

__device__ uint64_t pair_at(const EdgeEnds& ends, int64_t i) {
  const uint32_t a = at(ends.source, i), b = at(ends.target, i);
  return pack(min(a, b), max(a, b));
}

__device__ bool are_positions(const EdgeEnds& ends, const PairTable& table) {
  bool valid = true;
  for (const int64_t i : each(ends.count))
    valid &= max(uint64_t(at(ends.source, i)), uint64_t(at(ends.target, i))) < table.hit_limit;
  return valid;
}

// Returns the slot that holds a pair, or else the free one at which the search ended.
template <bool inserts>
__device__ uint64_t slot_of(const PairTable& table, uint64_t pair) {
  for (uint64_t slot = scramble(pair) & table.mask;; slot = (slot + 1) & table.mask) {
    const uint64_t held =
        inserts ? atomic_cas(table.pairs[slot], no_pair, pair) : table.pairs[slot];
    if (held == pair || held == no_pair) return slot;
  }
}

}  // namespace

GRID_KERNEL(1024, 2) label_edges(const __grid_constant__ LabelArgs args) {
  Grid grid(args.grid);
  const PairTable& table = args.table;
  for (const int64_t slot : each(table.mask + 1)) table.pairs[slot] = no_pair;
  if (grid.vote(!are_positions(args.edges, table) || !are_positions(args.truth, table)))
    return grid.report(Outcome::bad_input);
  for (const int64_t i : each(args.truth.count)) slot_of<true>(table, pair_at(args.truth, i));
  grid.sync();
  for (const int64_t i : each(args.edges.count))
    args.labels[i] = table.pairs[slot_of<false>(table, pair_at(args.edges, i))] != no_pair;
}

GRID_KERNEL(1024, 2) tally_edges(const __grid_constant__ TallyArgs args) {
  Grid grid(args.grid);
  const PairTable& table = args.table;
  for (const int64_t slot : each(table.mask + 1))
    table.pairs[slot] = no_pair, args.levels[slot] = args.is_true[slot] = 0;
  bool valid = are_positions(args.edges, table) && are_positions(args.truth, table);
  for (const int64_t i : each(args.scores.data ? args.edges.count : 0))
    valid &= !isnan(at(args.scores, i));
  if (grid.vote(!valid)) return grid.report(Outcome::bad_input);

  for (const int64_t i : each(args.truth.count))
    args.is_true[slot_of<true>(table, pair_at(args.truth, i))] = true;
  for (const int64_t i : each(args.edges.count)) {
    const uint32_t passed =
        args.scores.data ? count_below(args.cuts, args.cut_count, at(args.scores, i)) : 0;
    atomicMax(&args.levels[slot_of<true>(table, pair_at(args.edges, i))], passed + 1);
  }
  grid.sync();

  for (const int64_t slot : each_by_warp(table.mask + 1)) {
    const uint64_t pair = slot <= table.mask ? table.pairs[slot] : no_pair;
    const bool is_wrong = pair != no_pair && !args.is_true[slot];
    const bool is_found =
        pair != no_pair && !is_wrong &&
        (!args.target || (args.target[high_half(pair)] && args.target[low_half(pair)]));
    const int32_t kind = is_wrong || is_found ? int32_t(2 * args.levels[slot] + is_wrong) : none;
    // One lane counts for all that are alike.
    const uint32_t alike = this_warp().match_any(kind);
    if (kind == none || count_lower_lanes(alike) > 0) continue;
    LevelCounts& level = args.counts[kind / 2];
    atomic_add(is_wrong ? level.wrong : level.found, __popc(alike));
  }
}
