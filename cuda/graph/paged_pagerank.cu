// Pull PageRank on a paged graph. The Go side is gocore/graph/pagerank.go.
#include "graph/ranks.cuh"
#include "ops/paging.cuh"

inline namespace go {

struct PagedPageRankArgs {
  GridLink grid;
  Paging paging;
  Rows in;
  Piece* pieces;
  double* sums;
  Ranking ranking;
  bool weigh;  // false if a vertex's outgoing weight is the length of its incoming row
};

}  // namespace go

namespace {

// Every iteration lists all rows. Iteration 0, if it is needed, sums the outgoing weights.
template <class Real>
struct Walk {
  struct Progress {
    int32_t iteration;
    double dangling;
    Listed list;
  } progress;
  const PagedPageRankArgs& args;

  __device__ void begin(Grid& grid) {
    progress.list = list_in_order(grid, args.in, args.pieces, [](int32_t, Span) { return true; });
    for (const int32_t vertex : each(args.in.vertex_count)) {
      const Span row = row_of(args.in, vertex);
      args.sums[vertex] = args.weigh ? 0 : row.limit - row.first;
    }
  }

  __device__ bool next(Grid& grid) {
    grid.sync();
    if (progress.iteration < 0) return ++progress.iteration, true;
    Ranks<Real> ranks(args.ranking, args.in.vertex_count, progress.dangling);
    for (const int64_t vertex : each(args.in.vertex_count)) {
      if (progress.iteration == 0) {
        ranks.begin(vertex, args.sums[vertex], shares());
      } else {
        ranks.update(vertex, args.sums[vertex], shares());
      }
      args.sums[vertex] = 0;
    }
    return ranks.go_on(grid, progress.iteration++, progress.dangling);
  }

  __device__ Listed listed() const { return progress.list; }

  __device__ Real* shares() const { return static_cast<Real*>(args.ranking.shares); }

  __device__ void walk(PagedRows& paged, Listed list) const {
    list = paged.in_turn(list);
    if (progress.iteration == 0) {
      return paged.for_arcs(
          list, [](int32_t vertex) { return vertex; },
          [&](int32_t, const Rows& rows, int64_t arc) {
            atomicAdd(&args.sums[target_of(rows, arc)], weight_of<double>(rows, arc));
          });
    }
    paged.sum_arcs(list, args.sums, [&](const Rows& rows, int64_t arc) {
      return shares()[target_of(rows, arc)] * weight_of<double>(rows, arc);
    });
  }
};

template <class Real>
__device__ void iterate(const PagedPageRankArgs& args) {
  PagedRows rows(args.paging, args.in);
  run_stage(args.paging, args.grid, rows, Walk<Real>{{args.weigh ? -1 : 0, 0, {}}, args});
}

}  // namespace

GRID_KERNEL(1024, 1) paged_page_rank_float32(const __grid_constant__ PagedPageRankArgs args) {
  iterate<float>(args);
}

GRID_KERNEL(1024, 1) paged_page_rank_float64(const __grid_constant__ PagedPageRankArgs args) {
  iterate<double>(args);
}
