// Weak components of a paged graph. The Go side is gocore/graph/components.go.
#include "afforest.cuh"
#include "paging.cuh"

inline namespace go {

struct PagedComponentsArgs {
  GridLink grid;
  Paging paging;
  Rows out;
  PieceList list;
  int32_t* labels;
  bool symmetric;
};

}  // namespace go

namespace {

// The resident rows serve as Afforest's sample. Of the others, only those that are then outside the
// largest component are fetched.
struct Uniting {
  struct Progress {
    bool fetched;
  } progress;
  const PagedComponentsArgs& args;
  PagedRows& paged;

  __device__ void begin() const {
    for (const int32_t vertex : each(args.out.vertex_count)) {
      const Span row = row_of(args.out, vertex);
      args.labels[vertex] = vertex;
      if (paged.is_resident(row)) push_row(args.list, vertex, row);
    }
  }

  __device__ bool next(Grid& grid) {
    grid.sync();
    if (!progress.fetched) {
      walk(paged, listed());
      grid.sync();
      if (thread_rank() == 0) *args.list.size = 0;
    }
    const uint32_t roots = flatten(grid, args.labels, args.out.vertex_count);
    if (progress.fetched || args.out.arc_count == 0)
      return grid.report(Outcome::done, roots), false;

    const int32_t giant = args.symmetric ? commonest_label(args.out, args.labels) : none;
    for (const int32_t vertex : each(args.out.vertex_count)) {
      const Span row = row_of(args.out, vertex);
      if (args.labels[vertex] != giant && !paged.is_resident(row)) push_row(args.list, vertex, row);
    }
    grid.sync();
    return progress.fetched = true;
  }

  __device__ Listed listed() const { return {args.list.pieces, *args.list.size}; }

  __device__ void walk(PagedRows& paged, Listed list) const {
    paged.for_arcs(
        list, [](int32_t vertex) { return vertex; },
        [&](int32_t vertex, const Rows& rows, int64_t arc) {
          unite(args.labels, vertex, target_of(rows, arc));
        });
  }
};

}  // namespace

GRID_KERNEL(1024, 1) paged_components(const __grid_constant__ PagedComponentsArgs args) {
  PagedRows rows(args.paging, args.out);
  run_stage(args.paging, args.grid, rows, Uniting{{false}, args, rows});
}
