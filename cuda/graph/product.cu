// One step of values along the arcs. See gocore/graph/product.go.
#include "ops/algorithm.cuh"

inline namespace go {

struct ProductArgs {
  const double* values;
  double* results;
  bool takes_least;
};

}  // namespace go

namespace {

template <class Arcs>
struct Product {
  const ProductArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    bool has_stepped;
  } progress{};

  __device__ void begin() const {
    if (!args.takes_least) return;
    for (const int32_t vertex : each(arcs.rows.vertex_count)) args.results[vertex] = INFINITY;
  }

  __device__ bool next() {
    grid.sync();
    return progress.has_stepped ^= true;
  }

  __device__ void step() const {
    if (!args.takes_least) {
      return arcs.template sum_rows<double>(
          [&](const Arc& arc) { return args.values[arc.target] * arc.weight(); }, Itself{},
          [&](int32_t vertex, double sum) { args.results[vertex] = sum; });
    }
    // Doubles that are not negative are ordered like their bits.
    auto* least = reinterpret_cast<unsigned long long*>(args.results);
    arcs.for_rows([&](int32_t vertex) { return args.values[vertex] < INFINITY; }, Itself{},
                  [&](const Arc& arc) {
                    const double sum = fabs(args.values[arc.source] + arc.weight());
                    if (sum < args.results[arc.target])
                      atomicMin(least + arc.target, __double_as_longlong(sum));
                  });
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, product, ProductArgs, Product<Arcs>)
