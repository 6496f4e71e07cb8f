// The Go side is gocore/graph/adjacency.go.
#include "ops/rows.cuh"

inline namespace go {

struct WeightedDegreesArgs {
  GridLink grid;
  Rows rows;
  Integers list;  // or null, for the vertices from `first` on
  int32_t first;
  int64_t count;
  bool symmetric;  // A loop then counts twice.
  double* sums;
};

}  // namespace go

// One warp sums a whole row, so that the order of the terms is the same on every run.
GRID_KERNEL(1024, 2) weighted_degrees(const __grid_constant__ WeightedDegreesArgs args) {
  Grid grid(args.grid);
  const Warp warp = this_warp();
  bool is_wrong = false;
  for (const int64_t i : each_for_warp(args.count)) {
    const int64_t vertex = args.list.data ? at(args.list, i) : args.first + i;
    is_wrong |= uint64_t(vertex) >= uint64_t(args.rows.vertex_count);
    const Span row = is_wrong ? Span{} : row_of(args.rows, vertex);
    double sum = 0;
    for (const int64_t at : Strided{row.first + warp.thread_rank(), row.limit, warp_lanes}) {
      const Arc arc(args.rows, at, vertex);
      if (is_kept(args.rows, at))
        sum += arc.weight() * (args.symmetric && arc.target == vertex ? 2 : 1);
    }
    sum = cg::reduce(warp, sum, cg::plus<double>());
    if (warp.thread_rank() == 0) args.sums[i] = sum;
  }
  if (grid.vote(is_wrong)) grid.report(Outcome::bad_input);
}
