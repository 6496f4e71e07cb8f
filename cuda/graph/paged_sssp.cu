// Shortest paths on a paged graph. The Go side is gocore/graph/sssp.go.
#include "graph/near_far.cuh"
#include "ops/paging.cuh"

inline namespace go {

struct PagedSsspArgs {
  Paging paging;
  SsspArgs search;
};

}  // namespace go

namespace {

template <class Distance>
struct Search : NearFar<Distance> {
  using NearFar<Distance>::NearFar;

  __device__ void walk(PagedRows& paged, Listed list) const {
    paged.for_arcs(
        list, [&](int32_t vertex) { return this->distance_of(vertex); },
        [&](Distance from, const Rows& rows, int64_t arc) { this->relax(from, rows, arc); });
  }
};

template <class Distance>
__device__ void search(const PagedSsspArgs& args) {
  PagedRows rows(args.paging, args.search.out);
  run_stage(args.paging, args.search.grid, rows, Search<Distance>(args.search));
}

}  // namespace

GRID_KERNEL(768, 1) paged_sssp_uint32(const __grid_constant__ PagedSsspArgs args) {
  search<uint32_t>(args);
}

GRID_KERNEL(768, 1) paged_sssp_float32(const __grid_constant__ PagedSsspArgs args) {
  search<float>(args);
}

GRID_KERNEL(768, 1) paged_sssp_float64(const __grid_constant__ PagedSsspArgs args) {
  search<double>(args);
}
