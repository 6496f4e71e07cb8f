// The sums behind modularity, in integers. See gocore/internal/community/modularity.go.
#include "ops/algorithm.cuh"

inline namespace go {

// The arrays have a sum for each vertex, and start at 0.
struct WeighArgs {
  const int32_t* labels;  // or null
  uint64_t* leaving;
  uint64_t* entering;  // null for an undirected graph
  uint64_t* inner;     // of the arcs that leave the vertex and stay within its label
  double scale;
};

struct Weighed {
  uint64_t total;
  uint64_t inner;
};

struct SumByLabelArgs {
  const uint64_t* values;
  const int32_t* labels;
  uint64_t* sums;
  int32_t count;
};

struct ExpectationArgs {
  GridLink grid;
  const uint64_t* leaving;
  const uint64_t* entering;
  double total;
  int32_t count;
};

struct Expectation {
  uint64_t share;  // in units of 2^-62
};

}  // namespace go

namespace {

template <class Arcs>
struct Weighing {
  const WeighArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    bool has_swept;
  } progress{};

  __device__ void begin() const {}

  __device__ bool next() {
    grid.sync();
    if (!progress.has_swept) return progress.has_swept = true;
    Weighed sums{};
    for (const int32_t vertex : each(arcs.rows.vertex_count)) {
      sums.total += args.leaving[vertex];
      if (args.labels) sums.inner += args.inner[vertex];
    }
    const cg::plus<uint64_t> plus;
    grid.report(Weighed{grid.reduce(sums.total, plus), grid.reduce(sums.inner, plus)});
    return false;
  }

  __device__ void step() const {
    arcs.for_rows([](int32_t) { return true; }, Itself{},
                  [&](const Arc& arc) {
                    const uint64_t ends = !args.entering && arc.source == arc.target ? 2 : 1;
                    const uint64_t weight = ends * uint64_t(rint(arc.weight() * args.scale));
                    atomic_add(args.leaving[arc.source], weight);
                    if (args.entering) atomic_add(args.entering[arc.target], weight);
                    if (args.labels && args.labels[arc.source] == args.labels[arc.target])
                      atomic_add(args.inner[arc.source], weight);
                  });
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, weigh, WeighArgs, Weighing<Arcs>)

KERNEL(256, 8) sum_by_label(const __grid_constant__ SumByLabelArgs args) {
  for (const int32_t i : each(args.count)) atomic_add(args.sums[args.labels[i]], args.values[i]);
}

GRID_KERNEL(1024, 1) expect(const __grid_constant__ ExpectationArgs args) {
  Grid grid(args.grid);
  uint64_t share = 0;
  for (const int32_t i : each(args.count))
    share += uint64_t(args.leaving[i] / args.total * (args.entering[i] / args.total) * 0x1p62);
  grid.report(Expectation{grid.reduce(share, cg::plus<uint64_t>())});
}
