// Between edge lists and rows. The Go side is gocore/graph/build_gpu.go.
#include "ops/rows.cuh"
#include "ops/sort.cuh"

inline namespace go {

struct EdgeEnds {
  Integers source;
  Integers target;
  int64_t count;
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
  Rows weights;  // of the edges; only its weights are set
  Sortable sortable;
  int32_t vertex_count;
  bool symmetric;
  bool keep_repeats;
  int64_t* offsets;
  int32_t* targets;
  void* arc_weights;
};

struct ListEdgesArgs {
  GridLink grid;
  Rows rows;
  bool symmetric;
  int32_t* sources;
  int32_t* targets;
  void* weights;
};

struct SurveyArgs {
  GridLink grid;
  Rows rows;
  PieceList hubs;
  int32_t* loops;  // of each vertex, cleared by Go; or null
};

}  // namespace go

namespace {

constexpr int sorting_warps = 8;
constexpr uint64_t sign_bit = uint64_t{1} << 63;

__device__ void set_weight(void* weights, Element type, int64_t i, double weight) {
  if (type == Element::int32) static_cast<int32_t*>(weights)[i] = weight;
  if (type == Element::float32) static_cast<float*>(weights)[i] = weight;
  if (type == Element::float64) static_cast<double*>(weights)[i] = weight;
}

struct Findings {
  uint64_t loops;
  uint64_t asymmetry;  // a sum of hashes, in which an arc cancels its reverse
  double total_weight;
  uint32_t bad_target, bad_weight;

  __device__ Findings operator()(const Findings& a, const Findings& b) const {
    return {a.loops + b.loops, a.asymmetry + b.asymmetry, a.total_weight + b.total_weight,
            a.bad_target | b.bad_target, a.bad_weight | b.bad_weight};
  }
};

}  // namespace

// Reports the highest id as unsigned, so that a negative one shows too.
GRID_KERNEL(1024, 1) id_range(const IdRangeArgs args) {
  Grid grid(args.grid);
  uint64_t highest = 0;
  for (const int64_t i : each(args.ends.count)) {
    highest =
        max(highest, max(uint64_t(at(args.ends.source, i)), uint64_t(at(args.ends.target, i))));
  }
  grid.report(Outcome::done,
              grid.reduce(highest, [](uint64_t a, uint64_t b) { return max(a, b); }));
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
  grid.report(Outcome::done, distinct);
}

// Sorts the arcs, merges repeats, and reports how many are left.
GRID_KERNEL(256, 4) build_rows(const __grid_constant__ BuildRowsArgs args) {
  Grid grid(args.grid);
  const int copies = args.symmetric ? 2 : 1;
  const uint64_t dropped = pack(args.vertex_count, 0);
  for (const int64_t i : each(args.sortable.count)) {
    const int64_t edge = i / copies;
    const uint32_t source = at(args.ends.source, edge), target = at(args.ends.target, edge);
    const uint64_t reverse = source == target ? dropped : pack(target, source);
    args.sortable.keys[i] = i % copies ? reverse : pack(source, target);
    if (args.sortable.values) args.sortable.values[i] = weight_of<double>(args.weights, edge);
  }
  const Sortable arcs = sort<sorting_warps>(args.sortable, grid);

  const auto repeats = [&](int64_t i) {
    return !args.keep_repeats && i > 0 && i < arcs.count && arcs.keys[i] == arcs.keys[i - 1];
  };
  const auto stays = [&](int64_t i) { return arcs.keys[i] != dropped && !repeats(i); };
  uint64_t* merged = arcs.spare_keys;
  const int64_t count = grid.scan(arcs.count, stays, [&](int64_t i, uint64_t arc) {
    if (!stays(i)) return;
    args.targets[arc] = low_half(merged[arc] = arcs.keys[i]);
    if (!arcs.values) return;
    double weight = arcs.values[i];
    while (repeats(++i)) {
      if (arcs.values[i] < weight || isnan(arcs.values[i])) weight = arcs.values[i];
    }
    set_weight(args.arc_weights, args.weights.weight_type, arc, weight);
  });
  grid.sync();
  for (const int64_t vertex : each(args.vertex_count + int64_t{1})) {
    args.offsets[vertex] = count_below(merged, count, pack(vertex, 0));
  }
  grid.report(Outcome::done, count);
}

// Lists the kept arcs in order, or of a symmetric graph those that do not point to a lower vertex.
GRID_KERNEL(1024, 1) list_edges(const __grid_constant__ ListEdgesArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.rows;
  const auto listed = [&](int64_t arc) {
    return is_kept(rows, arc) && (!args.symmetric || arc < rows.offsets[rows.targets[arc] + 1]);
  };
  grid.scan(rows.arc_count, listed, [&](int64_t arc, uint64_t edge) {
    if (!listed(arc)) return;
    args.sources[edge] = source_of(rows, arc);
    args.targets[edge] = rows.targets[arc];
    set_weight(args.weights, rows.weight_type, edge, weight_of<double>(rows, arc));
  });
}

// Checks rows, and reports what gocore/graph/survey.go describes.
GRID_KERNEL(1024, 1) survey(const __grid_constant__ SurveyArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.rows;
  bool valid = rows.offsets[0] == 0 && rows.offsets[rows.vertex_count] == rows.arc_count;
  for (const int64_t vertex : each(rows.vertex_count)) {
    valid &= rows.offsets[vertex] <= rows.offsets[vertex + 1];
  }
  if (grid.vote(!valid)) return grid.report(Outcome::bad_input);

  Findings found{};
  for_all_arcs(rows, args.hubs, grid, [&](uint32_t vertex, int64_t arc) {
    const uint32_t target = target_of(rows, arc);
    const double weight = weight_of<double>(rows, arc);
    found.bad_target |= target >= uint32_t(rows.vertex_count);
    found.bad_weight |= !(weight >= 0);
    if (weight < INFINITY) found.total_weight += weight;
    const uint64_t ends = scramble(pack(min(vertex, target), max(vertex, target)));
    const uint64_t hash = scramble(ends + __double_as_longlong(weight + 0.0));
    if (target != vertex) found.asymmetry += vertex < target ? hash : -hash;
    if (target == vertex) ++found.loops;
    if (target == vertex && args.loops) atomicAdd(&args.loops[vertex], 1);
  });
  found = grid.reduce(found, Findings{});
  grid.report(found.bad_target ? Outcome::bad_input : Outcome::done, found.loops,
              __double_as_longlong(found.total_weight),
              found.bad_weight | (found.asymmetry != 0) << 1);
}
