// One pass that checks a graph's rows and notes their facts. The Go side is
// gocore/internal/csr/survey.go.
#include "graph/edge_ends.cuh"
#include "ops/edge_order.cuh"

inline namespace go {

// The exponent of a double's bits is at most this, which stands for infinity.
constexpr int32_t top_exponent = 2047;

struct SurveyArgs {
  GridLink grid;
  Rows rows;
  int32_t* loops;  // of each vertex, cleared by Go
  double* sample;  // of the weights, with 0 for an arc that is not kept
  int32_t sample_size;
};

struct Findings {
  uint64_t loops;
  uint64_t asymmetry;  // a sum of hashes, in which an arc cancels its reverse
  // The exponents of the heaviest and the lightest positive weight. The second counts down from
  // top_exponent, so that both are found as maxima.
  int32_t heaviest;
  int32_t lightness;
  bool bad_target;
  bool bad_weight;
  bool unsorted;
  bool repeats;  // seen only between neighbours in a row
};

}  // namespace go

namespace {

struct Merge {
  __device__ Findings operator()(const Findings& a, const Findings& b) const {
    return {a.loops + b.loops,
            a.asymmetry + b.asymmetry,
            max(a.heaviest, b.heaviest),
            max(a.lightness, b.lightness),
            a.bad_target || b.bad_target,
            a.bad_weight || b.bad_weight,
            a.unsorted || b.unsorted,
            a.repeats || b.repeats};
  }
};

__device__ void note(const SurveyArgs& args, Findings& found, int64_t arc, uint32_t source) {
  const Rows& rows = args.rows;
  const uint32_t target = rows.targets[arc];
  if (arc > rows.offsets[source]) {
    found.unsorted |= uint32_t(rows.targets[arc - 1]) > target;
    found.repeats |= uint32_t(rows.targets[arc - 1]) == target;
  }
  if (!is_kept(rows, arc)) return;
  const double weight = weight_at(rows.weights, rows.weight_type, arc);
  const uint64_t bits = __double_as_longlong(weight);
  found.bad_target |= target >= uint32_t(rows.vertex_count);
  found.bad_weight |= !(weight >= 0);
  if (weight > 0) {
    found.heaviest = max(found.heaviest, int32_t(bits >> 52));
    found.lightness = max(found.lightness, top_exponent - int32_t(bits >> 52));
  }
  found.asymmetry += arc_hash(source, target, weight);
  if (target == source) ++found.loops, atomicAdd(&args.loops[source], 1);
}

}  // namespace

GRID_KERNEL(1024, 1) survey(const __grid_constant__ SurveyArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.rows;
  bool valid = rows.offsets[0] == 0 && rows.offsets[rows.vertex_count] == rows.arc_count;
  for (const int64_t vertex : each(rows.vertex_count)) valid &= row_of(rows, vertex).size() >= 0;
  if (grid.vote(!valid)) return grid.report(Outcome::bad_input);

  for (const int64_t i : each(args.sample_size)) {
    const int64_t arc = args.sample_size == rows.arc_count ? i : scramble(i + 1) % rows.arc_count;
    args.sample[i] = is_kept(rows, arc) ? weight_at(rows.weights, rows.weight_type, arc) : 0;
  }
  Findings found{};
  for_arcs_in_order(rows, [&](int64_t arc, int32_t source) {
    if (source != none) note(args, found, arc, source);
  });
  found = grid.reduce(found, Merge{});
  grid.report(found, found.bad_target ? Outcome::bad_input : Outcome::done);
}
