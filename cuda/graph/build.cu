// Between edge lists and rows. The Go side is gocore/internal/csr/build_gpu.go.
#include "graph/edge_ends.cuh"
#include "ops/edge_order.cuh"
#include "ops/sort.cuh"

inline namespace go {

// What becomes of the weights of an edge that is listed several times.
enum class Repeats : int32_t { least, keep, sum, greatest };

struct Count {
  uint64_t value;
};

struct IdRangeArgs {
  GridLink grid;
  EdgeEnds ends;
};

struct RenumberArgs {
  GridLink grid;
  EdgeEnds ends;
  Sortable sortable;  // room for both ends
  int64_t* ids;
  int32_t* positions;  // of the sources, then of the targets
};

struct BuildRowsArgs {
  GridLink grid;
  EdgeEnds ends;
  const void* weights;
  Element weight_type;
  Sortable sortable;
  int32_t vertex_count;
  bool symmetric;
  bool drop_loops;
  Repeats repeats;
  int64_t* offsets;
  int32_t* targets;
  void* arc_weights;  // or null
  Element arc_weight_type;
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

constexpr int sorting_warps = 8;
constexpr uint64_t sign_bit = uint64_t{1} << 63;

// A NaN wins, so that the survey finds it.
__device__ double merge(Repeats repeats, double so_far, double weight) {
  if (repeats == Repeats::sum) return so_far + weight;
  return isnan(weight) || (repeats == Repeats::least ? weight < so_far : weight > so_far) ? weight
                                                                                          : so_far;
}

}  // namespace

// Reports the highest id as unsigned, so that a negative one shows too.
GRID_KERNEL(1024, 1) id_range(const IdRangeArgs args) {
  Grid grid(args.grid);
  uint64_t highest = 0;
  for (const int64_t i : each(args.ends.count)) {
    highest =
        max(highest, max(uint64_t(at(args.ends.source, i)), uint64_t(at(args.ends.target, i))));
  }
  grid.report(Count{grid.reduce(highest, Larger{})});
}

// Lists the distinct ids in ascending order, and reports their number.
GRID_KERNEL(256, 4) renumber(const RenumberArgs args) {
  Grid grid(args.grid);
  const int64_t edges = args.ends.count;
  const auto id = [&](int64_t i) {
    return i < edges ? at(args.ends.source, i) : at(args.ends.target, i - edges);
  };
  for (const int64_t i : each(2 * edges)) args.sortable.keys[i] = id(i) ^ sign_bit;
  const uint64_t* keys = sort<sorting_warps>(args.sortable, grid).keys;
  const auto is_new = [&](int64_t i) { return i == 0 || keys[i] != keys[i - 1]; };
  const int64_t distinct = grid.scan(2 * edges, is_new, [&](int64_t i, uint64_t before) {
    if (is_new(i)) args.ids[before] = keys[i] ^ sign_bit;
  });
  grid.sync();
  for (const int64_t i : each(2 * edges))
    args.positions[i] = count_below(args.ids, distinct, id(i));
  grid.report(Count{uint64_t(distinct)});
}

// Sorts the arcs, merges repeats, and reports how many are left.
GRID_KERNEL(256, 4) build_rows(const __grid_constant__ BuildRowsArgs args) {
  Grid grid(args.grid);
  const int copies = args.symmetric ? 2 : 1;
  // This key sorts after every arc.
  const uint64_t dropped = pack(args.vertex_count, 0);
  for (const int64_t i : each(args.sortable.count)) {
    const int64_t edge = i / copies;
    const uint32_t source = at(args.ends.source, edge), target = at(args.ends.target, edge);
    const bool is_reverse = i % copies;
    const bool is_dropped = source == target && (is_reverse || args.drop_loops);
    args.sortable.keys[i] = is_dropped   ? dropped
                            : is_reverse ? pack(target, source)
                                         : pack(source, target);
    if (args.sortable.values)
      args.sortable.values[i] = weight_at(args.weights, args.weight_type, edge);
  }
  const Sortable arcs = sort<sorting_warps>(args.sortable, grid);

  const auto repeats = [&](int64_t i) {
    return args.repeats != Repeats::keep && i > 0 && i < arcs.count &&
           arcs.keys[i] == arcs.keys[i - 1];
  };
  const auto stays = [&](int64_t i) { return arcs.keys[i] != dropped && !repeats(i); };
  uint64_t* merged = arcs.spare_keys;
  const int64_t count = grid.scan(arcs.count, stays, [&](int64_t i, uint64_t arc) {
    if (!stays(i)) return;
    args.targets[arc] = low_half(merged[arc] = arcs.keys[i]);
    if (!args.arc_weights) return;
    const auto weight_of = [&](int64_t i) { return arcs.values ? arcs.values[i] : 1; };
    double weight = weight_of(i);
    while (repeats(++i)) weight = merge(args.repeats, weight, weight_of(i));
    set_weight(args.arc_weights, args.arc_weight_type, arc, weight);
  });
  grid.sync();
  for (const int64_t vertex : each(args.vertex_count + int64_t{1})) {
    args.offsets[vertex] = count_below(merged, count, pack(vertex, 0));
  }
  grid.report(Count{uint64_t(count)});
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
