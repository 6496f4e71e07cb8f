// The pairs of points within a radius. The method is described in gocore/hitgraph/radius.go.
#include "hitgraph/point_tree.cuh"
#include "ops/edge_order.cuh"

inline namespace go {

struct PlantArgs {
  GridLink grid;
  PointTree tree;
  Points queries;
  int32_t* spare_order;
};

struct NeighbourArgs {
  GridLink grid;
  PointTree tree;
  Points queries;  // Their values are null if they are the tree's own points.
  float squared_radius;
  int32_t most;  // neighbours of a query, or 0 for all

  uint64_t* buffers;  // one for each searching warp
  int64_t buffer_size;
  int32_t warps;

  int32_t* sources;  // Pairs beyond their capacity are only counted.
  int32_t* targets;
  int64_t capacity;
  uint64_t* found;      // cleared by Go
  uint64_t give_up_at;  // pairs
};

struct PairCount {
  uint64_t pairs;
};

struct WriteIndexArgs {
  Rows rows;
  int64_t* edge_index;
};

}  // namespace go

namespace {

constexpr int planting_threads = 1024;
constexpr int searching_threads = 256;

// One warp's search for one query. A candidate's key is (squared distance, position), which is the
// order in which neighbours are kept. A box's key is not above that of any point in it.
template <bool keeps_nearest>
class Search {
 public:
  __device__ Search(const NeighbourArgs& args, const float* query, int32_t position, int64_t after)
      : args_(args),
        query_(query),
        buffer_(args.buffers + thread_rank() / warp_lanes * args.buffer_size),
        bound_(pack(__float_as_uint(args.squared_radius), INT32_MAX)),
        position_(position),
        after_(after) {}

  __device__ void run() {
    enter<tree_levels - 1>(0);
    if (keeps_nearest && size_ > args_.most) trim();
    flush();
  }

 private:
  template <int level>
  __device__ void enter(int32_t group) {
    const Warp warp = this_warp();
    uint64_t key = level < args_.tree.height ? key_of_box(level, group)
                   : warp.thread_rank()      ? ~0ull
                                             : 0;
    for (uint32_t open = warp.ballot(key <= bound_); open;) {
      // Going to the nearest box first soon brings the bound down.
      const int lane =
          __ffs(keeps_nearest ? warp.ballot(key == cg::reduce(warp, key, Smaller{})) : open) - 1;
      if constexpr (level == 0) {
        compare_tile(group * warp_lanes + lane);
      } else {
        enter<level - 1>(group * warp_lanes + lane);
      }
      if (keeps_nearest && warp.thread_rank() == lane) key = ~0ull;
      open = keeps_nearest ? warp.ballot(key <= bound_) : open & (open - 1);
    }
  }

  // It is rounded step by step like the distance to a point, so it can never come out larger.
  __device__ uint64_t key_of_box(int level, int32_t group) const {
    const int64_t box = int64_t{group} * warp_lanes + this_warp().thread_rank();
    if ((box + 1) * places_in_box(level) <= after_ + 1) return ~0ull;
    const float* row = box_at(args_.tree, level, box);
    float squared = 0;
#pragma unroll 4
    for (int d = 0; d < args_.tree.points.dimensions; ++d, row += 2 * warp_lanes) {
      const float gap = fmaxf(fmaxf(row[0] - query_[d], query_[d] - row[warp_lanes]), 0);
      squared += gap * gap;
    }
    return pack(__float_as_uint(squared), __float_as_uint(row[0]));
  }

  __device__ void compare_tile(int32_t tile) {
    const Warp warp = this_warp();
    const int64_t place = int64_t{tile} * warp_lanes + warp.thread_rank();
    uint64_t key = ~0ull;
    if (place > after_ && place < args_.tree.points.count) {
      const float* point = point_at(args_.tree, place);
      const int32_t position = args_.tree.order[place];
      float squared = 0;
#pragma unroll 4
      for (int d = 0; d < args_.tree.points.dimensions; ++d) {
        const float difference = point[d * warp_lanes] - query_[d];
        squared += difference * difference;
      }
      if (args_.queries.values || position != position_)
        key = pack(__float_as_uint(squared), position);
    }
    keep(key);
    if (size_ + warp_lanes > args_.buffer_size) keeps_nearest ? trim() : flush();
  }

  // Appends the lanes' keys that are within the bound.
  __device__ void keep(uint64_t key) {
    const uint32_t keeping = this_warp().ballot(key <= bound_);
    if (key <= bound_) buffer_[size_ + count_lower_lanes(keeping)] = key;
    size_ += __popc(keeping);
  }

  __device__ Strided own_entries() const { return {this_warp().thread_rank(), size_, warp_lanes}; }

  // Lowers the bound, by bisection, until just the nearest are within it, and drops the others.
  __device__ void trim() {
    const Warp warp = this_warp();
    warp.sync();
    for (uint64_t low = 0, within = size_; within > args_.most;) {
      const uint64_t middle = low + (bound_ - low) / 2;
      uint32_t count = 0;
      for (const int64_t i : own_entries()) count += buffer_[i] <= middle;
      count = cg::reduce(warp, count, cg::plus<uint32_t>());
      if (count < args_.most) {
        low = middle + 1;
      } else {
        bound_ = middle, within = count;
      }
    }
    const int64_t before = size_;
    uint64_t farthest = size_ = 0;
    for (int64_t base = 0; base < before; base += warp_lanes) {
      const int64_t i = base + warp.thread_rank();
      const uint64_t key = i < before ? buffer_[i] : ~0ull;
      warp.sync();  // All lanes have read before any writes.
      keep(key);
      if (key <= bound_) farthest = max(farthest, key);
    }
    bound_ = cg::reduce(warp, farthest, Larger{});
  }

  __device__ void flush() {
    const Warp warp = this_warp();
    if (size_ == 0) return;
    const uint64_t first =
        warp.shfl(warp.thread_rank() == 0 ? atomic_add(*args_.found, size_) : 0, 0);
    warp.sync();
    for (const int64_t i : own_entries()) {
      if (first + i >= args_.capacity) break;
      const int32_t neighbour = low_half(buffer_[i]);
      const bool swaps = !args_.queries.values && neighbour < position_;
      args_.sources[first + i] = swaps ? neighbour : position_;
      args_.targets[first + i] = swaps ? position_ : neighbour;
    }
    warp.sync();
    size_ = 0;
  }

  const NeighbourArgs& args_;
  const float* query_;
  uint64_t* buffer_;
  uint64_t bound_;
  int64_t size_ = 0;
  int32_t position_;
  int32_t after_;  // Only the points at later places count.
};

template <bool keeps_nearest>
__device__ void find_neighbours(const NeighbourArgs& args) {
  __shared__ float queries[searching_threads];
  Grid grid(args.grid);
  const Warp warp = this_warp();
  const bool is_own = !args.queries.values;
  const Points& points = is_own ? args.tree.points : args.queries;
  const int64_t own = thread_rank() / warp_lanes,
                warps = min(thread_count() / warp_lanes, int64_t{args.warps});
  for (int64_t i = own; own < warps && i < points.count; i += warps) {
    if (grid.cancelled()) atomic_add(*args.found, args.give_up_at);
    if (warp.any(fresh(*args.found) >= args.give_up_at)) break;
    // Queries that follow each other in the tree read the same boxes.
    const int32_t position = is_own ? args.tree.order[i] : i;
    if (warp.thread_rank() < points.dimensions)
      queries[threadIdx.x] = coordinate(points, position, warp.thread_rank());
    warp.sync();
    // Unless neighbours are ranked, a pair need only be found from one of its ends.
    const int64_t after = is_own && !keeps_nearest ? i : none;
    Search<keeps_nearest>(args, queries + warp.meta_group_rank() * warp_lanes, position, after)
        .run();
    warp.sync();
  }
  grid.sync();
  grid.report(PairCount{*args.found});
}

__device__ bool all_finite(const Points& points) {
  bool finite = true;
  for (const int64_t i : each(points.values ? int64_t{points.count} * points.dimensions : 0))
    finite &= isfinite(points.values[i]);
  return finite;
}

}  // namespace

GRID_KERNEL(1024, 2) plant_tree(const __grid_constant__ PlantArgs args) {
  Grid grid(args.grid);
  if (grid.vote(!all_finite(args.tree.points) || !all_finite(args.queries)))
    return grid.report(Outcome::bad_input);
  build_tree<planting_threads>(args.tree, args.spare_order, grid);
}

GRID_KERNEL(256, 5) find_within(const __grid_constant__ NeighbourArgs args) {
  find_neighbours<false>(args);
}

GRID_KERNEL(256, 4) find_nearest(const __grid_constant__ NeighbourArgs args) {
  find_neighbours<true>(args);
}

KERNEL(256, 6) write_index(const __grid_constant__ WriteIndexArgs args) {
  for_arcs_in_order(args.rows, [&](int64_t arc, int32_t source) {
    if (source == none) return;
    args.edge_index[arc] = source;
    args.edge_index[args.rows.arc_count + arc] = args.rows.targets[arc];
  });
}
