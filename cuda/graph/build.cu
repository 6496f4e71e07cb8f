// Between edge lists and rows. The Go side is gocore/internal/csr/build_gpu.go.
//
// Symmetric rows are built in two steps. First each edge becomes one arc, from its lower end. Then
// the reverses are added. Those are already in the order of their targets, so they need to be
// sorted only by their sources.
#include "graph/edge_ends.cuh"
#include "ops/edge_order.cuh"
#include "ops/sort.cuh"

inline namespace go {

// What becomes of the weights of an edge that is listed several times.
enum class Repeats : int32_t { least, keep, sum, greatest };

// Rows that a kernel writes.
struct NewRows {
  int64_t* offsets;
  int32_t* targets;
  void* weights;  // or null
  Element weight_type;
  uint32_t* origins;  // for each arc, the first row of the list that has its edge; or null
};

struct BuiltArcs {
  int64_t count;
};

struct BuildRowsArgs {
  GridLink grid;
  EdgeEnds ends;  // fewer than 2^32
  const void* weights;
  Element weight_type;
  Sortable sortable;
  uint32_t* rows;  // room for two for each edge, if there are weights or origins
  int32_t vertex_count;
  bool from_lower_end;
  bool drop_loops;
  Repeats repeats;
  bool sums_exactly;  // The weights are then int32 or float64, and cleared by Go.
  NewRows to;
};

struct AddReversesArgs {
  GridLink grid;
  Rows upward;  // fewer than 2^32 arcs, none of which points to a lower vertex
  const uint32_t* origins;
  Sortable sortable;
  uint32_t* rows;  // as in BuildRowsArgs
  NewRows to;
};

struct ListEdgesArgs {
  GridLink grid;
  EdgeOrder order;
  int32_t* sources;
  int32_t* targets;
  void* weights;
};

}  // namespace go

namespace {

// A larger tile gives longer runs of writes. This is the largest that fits static shared memory.
constexpr int sorting_warps = 14;

// A NaN wins, so that the survey finds it.
__device__ double merge(Repeats repeats, double so_far, double weight) {
  if (repeats == Repeats::sum) return so_far + weight;
  return isnan(weight) || (repeats == Repeats::least ? weight < so_far : weight > so_far) ? weight
                                                                                          : so_far;
}

// Keys, each of which may have the number of its row beside it.
struct SortableEdges {
  uint64_t *keys, *spare_keys;
  uint32_t *values, *spare_values;
  int64_t* bins;
  int64_t count;
};

__device__ SortableEdges with_rows(const Sortable& s, uint32_t* rows) {
  return {s.keys, s.spare_keys, rows, rows ? rows + s.count : nullptr, s.bins, s.count};
}

}  // namespace

// Sorts the edges, merges repeats, and reports how many are left. The sort is stable, so the copies
// of an edge stay in the order of the list.
GRID_KERNEL(448, 2) build_rows(const __grid_constant__ BuildRowsArgs args) {
  Grid grid(args.grid);
  // This key sorts after every arc.
  const uint64_t dropped = pack(args.vertex_count, 0);
  const auto key_at = [&](int64_t row) {
    const uint64_t key = key_of(args.ends, row, args.from_lower_end);
    return args.drop_loops && high_half(key) == low_half(key) ? dropped : key;
  };
  SortableEdges arcs = with_rows(args.sortable, args.rows);
  bool is_unsorted = false;
  for (const int64_t row : each(args.ends.count)) {
    const uint64_t key = arcs.keys[row] = key_at(row);
    if (arcs.values) arcs.values[row] = row;
    is_unsorted |= row > 0 && key < key_at(row - 1);
  }
  if (grid.vote(is_unsorted)) arcs = sort<sorting_warps>(arcs, grid);

  const auto repeats = [&](int64_t i) {
    return args.repeats != Repeats::keep && i > 0 && i < args.ends.count &&
           arcs.keys[i] == arcs.keys[i - 1];
  };
  const auto stays = [&](int64_t i) { return arcs.keys[i] != dropped && !repeats(i); };
  const auto weight_of = [&](int64_t i) {
    return weight_at(args.weights, args.weight_type, arcs.values ? arcs.values[i] : i);
  };
  // An edge can have millions of copies. If their order does not matter, each thread sums only a
  // few.
  const auto add_part_of_sum = [&](int64_t i, uint64_t arcs_before) {
    constexpr int part = 8;
    if (arcs.keys[i] == dropped || (repeats(i) && i % part != 0)) return;
    const uint64_t arc = arcs_before - repeats(i);
    double sum = weight_of(i);
    while (++i % part != 0 && repeats(i)) sum += weight_of(i);
    if (args.to.weight_type == Element::int32) {
      atomicAdd(static_cast<int32_t*>(args.to.weights) + arc, int32_t(sum));
    } else {
      atomicAdd(static_cast<double*>(args.to.weights) + arc, sum);
    }
  };
  uint64_t* merged = arcs.spare_keys;
  const int64_t count = grid.scan(args.ends.count, stays, [&](int64_t i, uint64_t arc) {
    if (args.sums_exactly) add_part_of_sum(i, arc);
    if (!stays(i)) return;
    args.to.targets[arc] = low_half(merged[arc] = arcs.keys[i]);
    if (args.to.origins) args.to.origins[arc] = arcs.values[i];
    if (!args.to.weights || args.sums_exactly) return;
    double weight = weight_of(i);
    while (repeats(++i)) weight = merge(args.repeats, weight, weight_of(i));
    set_weight(args.to.weights, args.to.weight_type, arc, weight);
  });
  grid.sync();
  for (const int64_t vertex : each(args.vertex_count + int64_t{1})) {
    args.to.offsets[vertex] = count_below(merged, count, pack(vertex, 0));
  }
  grid.report(BuiltArcs{count});
}

// Each new row holds the reverses of the arcs that enter its vertex, and then its upward arcs.
GRID_KERNEL(448, 2) add_reverses(const __grid_constant__ AddReversesArgs args) {
  Grid grid(args.grid);
  const Rows& upward = args.upward;
  // Without weights an arc's origin travels with its key, which saves looking it up afterwards.
  SortableEdges reverses = with_rows(args.sortable, args.rows);
  for_arcs_in_order(upward, [&](int64_t arc, int32_t source) {
    if (source == none) return;
    const int32_t target = upward.targets[arc];
    // A loop has no reverse, so its key sorts after all the others.
    reverses.keys[arc] = pack(target == source ? upward.vertex_count : target, source);
    if (reverses.values) reverses.values[arc] = upward.weights ? arc : args.origins[arc];
  });
  reverses = sort<sorting_warps>(reverses, grid, 32);
  for (const int64_t vertex : each(upward.vertex_count + int64_t{1})) {
    args.to.offsets[vertex] =
        upward.offsets[vertex] + count_below(reverses.keys, upward.arc_count, pack(vertex, 0));
  }
  grid.sync();

  const auto copy = [&](int64_t arc, int64_t place) {
    set_weight(args.to.weights, upward.weight_type, place,
               weight_at(upward.weights, upward.weight_type, arc));
    if (args.origins) args.to.origins[place] = args.origins[arc];
  };
  for_arcs_in_order(upward, [&](int64_t arc, int32_t source) {
    if (source == none) return;
    const int64_t place = arc + args.to.offsets[source + 1] - upward.offsets[source + 1];
    args.to.targets[place] = upward.targets[arc];
    copy(arc, place);
  });
  for (const int64_t i : each(upward.arc_count)) {
    const uint32_t vertex = high_half(reverses.keys[i]);
    if (vertex == upward.vertex_count) continue;
    const int64_t place = i + upward.offsets[vertex];
    args.to.targets[place] = low_half(reverses.keys[i]);
    if (upward.weights) {
      copy(reverses.values[i], place);
    } else if (args.origins) {
      args.to.origins[place] = reverses.values[i];
    }
  }
  grid.report(BuiltArcs{args.to.offsets[upward.vertex_count]});
}

GRID_KERNEL(512, 3) list_edges(const __grid_constant__ ListEdgesArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.order.rows;
  for_edges_in_order(args.order, grid, [&](int64_t arc, int32_t source, int64_t edge) {
    if (edge == none) return;
    args.sources[edge] = source;
    args.targets[edge] = rows.targets[arc];
    set_weight(args.weights, rows.weight_type, edge,
               weight_at(rows.weights, rows.weight_type, arc));
  });
}
