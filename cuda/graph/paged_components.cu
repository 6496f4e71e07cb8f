// Weak components of a paged graph. The Go side is gocore/graph/components.go.
#include "graph/afforest.cuh"
#include "ops/paging.cuh"

inline namespace go {

struct PagedComponentsArgs {
  GridLink grid;
  Paging paging;
  Rows out;
  Piece* pieces;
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
    Listed list;
  } progress;
  const PagedComponentsArgs& args;
  PagedRows& paged;

  __device__ void begin(Grid& grid) const {
    for (const int32_t vertex : each(args.out.vertex_count)) args.labels[vertex] = vertex;
    const auto resident = [&](int32_t, Span row) { return paged.is_resident(row); };
    walk(paged, list_in_order(grid, args.out, args.pieces, resident));
  }

  __device__ bool next(Grid& grid) {
    grid.sync();
    const uint32_t roots = flatten(grid, args.labels, args.out.vertex_count);
    if (progress.fetched || args.out.arc_count == 0) {
      grid.report(Outcome::done, roots);
      return false;
    }
    const int32_t giant = args.symmetric ? commonest_label(args.out, args.labels) : none;
    progress.list = list_in_order(grid, args.out, args.pieces, [&](int32_t vertex, Span row) {
      return args.labels[vertex] != giant && !paged.is_resident(row);
    });
    return progress.fetched = true;
  }

  __device__ Listed listed() const { return progress.list; }

  __device__ void walk(PagedRows& paged, Listed list) const {
    paged.for_arcs(
        paged.in_turn(list), [](int32_t vertex) { return vertex; },
        [&](int32_t vertex, const Rows& rows, int64_t arc) {
          unite(args.labels, vertex, target_of(rows, arc));
        });
  }
};

}  // namespace

GRID_KERNEL(1024, 1) paged_components(const __grid_constant__ PagedComponentsArgs args) {
  PagedRows rows(args.paging, args.out);
  run_stage(args.paging, args.grid, rows, Uniting{{false, {}}, args, rows});
}
