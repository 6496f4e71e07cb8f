// The summed weights of each row. The Go side is gocore/internal/csr/row_weights.go.
#include "ops/algorithm.cuh"

inline namespace go {

struct RowWeightsArgs {
  void* sums;
  Element type;
  double scale;
  bool are_lengths;  // whether there are neither weights nor a mask
};

}  // namespace go

namespace {

template <class Arcs>
struct RowWeights {
  const RowWeightsArgs& args;
  Arcs& arcs;
  Grid& grid;
  bool progress = false;  // whether the sums are known

  __device__ void store(int64_t vertex, double sum) const {
    set_weight(args.sums, args.type, vertex, sum);
  }

  __device__ void begin() {
    if (!args.are_lengths) return;
    for (const int64_t vertex : each(arcs.rows.vertex_count))
      store(vertex, row_of(arcs.rows, vertex).size());
    progress = true;
  }

  __device__ bool next() {
    grid.sync();
    if (progress) return false;
    return progress = true;
  }

  __device__ void step() const {
    arcs.template sum_rows<double>([&](const Arc& arc) { return arc.weight() * args.scale; },
                                   Itself{},
                                   [&](int64_t vertex, double sum) { store(vertex, sum); });
  }
};

}  // namespace

GRAPH_KERNEL(512, 2, row_weights, RowWeightsArgs, RowWeights<Arcs>)
