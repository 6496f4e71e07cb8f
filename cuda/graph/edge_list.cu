// Checks and renumbers a caller's list of edges. The Go side is gocore/internal/csr/list_gpu.go.
#include "graph/edge_ends.cuh"
#include "ops/rows.cuh"
#include "ops/sort.cuh"

inline namespace go {

struct Count {
  uint64_t value;
};

struct IdRangeArgs {
  GridLink grid;
  EdgeEnds ends;
};

struct CountEndsArgs {
  GridLink grid;
  EdgeEnds ends;
  uint8_t* occurs;  // for each vertex, cleared by Go
  int32_t vertex_count;
};

struct RenumberArgs {
  GridLink grid;
  EdgeEnds ends;
  Sortable sortable;  // room for both ends
  int64_t* ids;
  int32_t* positions;  // of the sources, then of the targets
};

struct SurveyListArgs {
  GridLink grid;
  EdgeEnds ends;
  const void* weights;
  Element weight_type;
};

struct ListFindings {
  uint64_t asymmetry;   // a sum of hashes, in which a row cancels its mirror
  bool unsorted;        // by source and then target
  bool unsorted_pairs;  // by lower end and then higher end
};

struct CompareEndsArgs {
  GridLink grid;
  EdgeEnds first;
  EdgeEnds second;  // as many as the first
  bool symmetric;   // The two ends of an edge may then be swapped.
};

}  // namespace go

namespace {

constexpr uint64_t sign_bit = uint64_t{1} << 63;

struct Merge {
  __device__ ListFindings operator()(const ListFindings& a, const ListFindings& b) const {
    return {a.asymmetry + b.asymmetry, a.unsorted || b.unsorted,
            a.unsorted_pairs || b.unsorted_pairs};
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
  grid.report(Count{grid.reduce(highest, Larger{})});
}

// Reports how many vertices have an edge.
GRID_KERNEL(1024, 1) count_ends(const CountEndsArgs args) {
  Grid grid(args.grid);
  for (const int64_t i : each(args.ends.count))
    args.occurs[at(args.ends.source, i)] = args.occurs[at(args.ends.target, i)] = 1;
  grid.sync();
  uint64_t count = 0;
  for (const int64_t vertex : each(args.vertex_count)) count += args.occurs[vertex];
  grid.report(Count{grid.reduce(count, cg::plus<uint64_t>())});
}

// Lists the distinct ids in ascending order, and reports their number.
GRID_KERNEL(256, 4) renumber(const RenumberArgs args) {
  Grid grid(args.grid);
  const int64_t edges = args.ends.count;
  const auto id = [&](int64_t i) {
    return i < edges ? at(args.ends.source, i) : at(args.ends.target, i - edges);
  };
  for (const int64_t i : each(2 * edges)) args.sortable.keys[i] = id(i) ^ sign_bit;
  const uint64_t* keys = sort<8>(args.sortable, grid).keys;
  const auto is_new = [&](int64_t i) { return i == 0 || keys[i] != keys[i - 1]; };
  const int64_t distinct = grid.scan(2 * edges, is_new, [&](int64_t i, uint64_t before) {
    if (is_new(i)) args.ids[before] = keys[i] ^ sign_bit;
  });
  grid.sync();
  for (const int64_t i : each(2 * edges))
    args.positions[i] = count_below(args.ids, distinct, id(i));
  grid.report(Count{uint64_t(distinct)});
}

GRID_KERNEL(1024, 1) survey_list(const SurveyListArgs args) {
  Grid grid(args.grid);
  ListFindings found{};
  for (const int64_t i : each(args.ends.count)) {
    const uint64_t key = key_of(args.ends, i, false);
    found.asymmetry +=
        arc_hash(high_half(key), low_half(key), weight_at(args.weights, args.weight_type, i));
    if (i == 0) continue;
    found.unsorted |= key < key_of(args.ends, i - 1, false);
    found.unsorted_pairs |= key_of(args.ends, i, true) < key_of(args.ends, i - 1, true);
  }
  grid.report(grid.reduce(found, Merge{}));
}

// Reports 1 if two lists differ in some row, and otherwise 0.
GRID_KERNEL(1024, 1) compare_ends(const CompareEndsArgs args) {
  Grid grid(args.grid);
  bool differs = false;
  for (const int64_t i : each(args.first.count))
    differs |= key_of(args.first, i, args.symmetric) != key_of(args.second, i, args.symmetric);
  grid.report(Count{grid.vote(differs)});
}
