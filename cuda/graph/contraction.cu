// From one level of Leiden to the next. See gocore/internal/community/contraction.go.
#include "ops/rows.cuh"

inline namespace go {

struct NumberPartsArgs {
  GridLink grid;
  const int32_t* parts;
  int32_t* nodes;
  int32_t* founders;
  int32_t count;
};

struct RenameArgs {
  GridLink grid;
  int32_t* labels;
  uint32_t* smallest;  // for each label; it starts as none
  int32_t count;
};

struct GroupCount {
  int32_t count;
};

struct ContractArgs {
  const int32_t* nodes;
  int32_t* sources;
  int32_t* targets;
  const void* weights;
  double* whole_weights;  // or null
  double scale;
  int64_t count;
  Element weight_type;
};

}  // namespace go

GRID_KERNEL(1024, 1) number_parts(const __grid_constant__ NumberPartsArgs args) {
  Grid grid(args.grid);
  const auto is_founder = [&](int32_t vertex) { return args.parts[vertex] == vertex; };
  const uint64_t count = grid.scan(args.count, is_founder, [&](int32_t vertex, uint64_t before) {
    if (is_founder(vertex)) args.nodes[vertex] = before, args.founders[before] = vertex;
  });
  grid.sync();
  for (const int32_t vertex : each(args.count)) {
    if (!is_founder(vertex)) args.nodes[vertex] = args.nodes[args.parts[vertex]];
  }
  grid.report(GroupCount{int32_t(count)});
}

GRID_KERNEL(1024, 1) name_by_smallest(const __grid_constant__ RenameArgs args) {
  Grid grid(args.grid);
  for (const uint32_t vertex : each(args.count)) {
    uint32_t& smallest = args.smallest[args.labels[vertex]];
    if (vertex < fresh(smallest)) atomicMin(&smallest, vertex);
  }
  grid.sync();
  for (const int32_t vertex : each(args.count))
    args.labels[vertex] = args.smallest[args.labels[vertex]];
}

KERNEL(256, 8) contract_edges(const __grid_constant__ ContractArgs args) {
  for (const int64_t i : each(args.count)) {
    args.sources[i] = args.nodes[args.sources[i]], args.targets[i] = args.nodes[args.targets[i]];
    if (args.whole_weights)
      args.whole_weights[i] = rint(weight_at(args.weights, args.weight_type, i) * args.scale);
  }
}
