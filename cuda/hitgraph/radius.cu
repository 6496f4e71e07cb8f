// The pairs of points within a radius. The method is described in gocore/hitgraph/radius.go.
#include <type_traits>

#include "hitgraph/point_tree.cuh"
#include "ops/edge_order.cuh"

inline namespace go {

// Rounding two float64 points to float32 offsets changes their distance by less than the query's
// offset divided by this, apart from a part that is in proportion to the distance.
constexpr int32_t slack_divisor = 4194304;

struct PlantArgs {
  GridLink grid;
  PointTree tree;
  Points queries;
  int32_t* spare_order;
};

struct NeighbourArgs {
  GridLink grid;
  PointTree tree;
  Points queries;         // Their values are null if they are the tree's own points.
  double squared_radius;  // rounded like the points
  int32_t most;           // neighbours of a query, or 0 for all

  uint64_t* buffers;  // one for each searching warp, of buffer_size keys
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
//
// With float64 points the tree only rules candidates out, as gocore/hitgraph/radius_wide.go
// explains. Those that it lets through get a key of 128 bits, with their distance in float64.
template <bool keeps_nearest, bool is_wide>
class Search {
  using Key = std::conditional_t<is_wide, unsigned __int128, uint64_t>;

 public:
  __device__ Search(const NeighbourArgs& args, const float* query, int32_t position, int64_t after)
      : args_(args),
        query_(query),
        buffer_(reinterpret_cast<Key*>(args.buffers) +
                thread_rank() / warp_lanes * args.buffer_size),
        position_(position),
        after_(after) {
    narrow_to(key_of(args.squared_radius, INT32_MAX));
  }

  __device__ void run() {
    enter<tree_levels - 1>(0);
    if (keeps_nearest && size_ > args_.most) trim();
    flush();
  }

 private:
  __device__ static Key key_of(double squared, int32_t position) {
    if constexpr (is_wide) return Key(__double_as_longlong(squared)) << 32 | uint32_t(position);
    return pack(__float_as_uint(squared), position);
  }

  // Sets the farthest candidate that is kept, and a bound for the tree that cannot hide it.
  __device__ void narrow_to(Key farthest) {
    bound_ = farthest, tree_bound_ = farthest;
    // At a distance of 0 the two keys are the same, because equal points have equal offsets.
    if constexpr (is_wide) {
      if (farthest >> 32 == 0) return;
      double offset = 0;
      for (int d = 0; d < args_.tree.points.dimensions; ++d)
        offset += double{query_[d]} * query_[d];
      const double distance = sqrt(__longlong_as_double(farthest >> 32));
      const double reach = (distance + sqrt(offset) / slack_divisor) * 1.00001 + 1e-18;
      tree_bound_ = pack(__float_as_uint(reach * reach), INT32_MAX);
    }
  }

  __device__ Key wide_key(int32_t position) const {
    const Points& queries = args_.queries.values.data ? args_.queries : args_.tree.points;
    const double *from = wide_point(queries, position_),
                 *to = wide_point(args_.tree.points, position);
    double squared = 0;
    for (int d = 0; d < queries.dimensions; ++d) squared += (to[d] - from[d]) * (to[d] - from[d]);
    return key_of(squared, position);
  }

  template <int level>
  __device__ void enter(int32_t group) {
    const Warp warp = this_warp();
    uint64_t key = level < args_.tree.height ? key_of_box(level, group)
                   : warp.thread_rank()      ? ~0ull
                                             : 0;
    for (uint32_t open = warp.ballot(key <= tree_bound_); open;) {
      // Going to the nearest box first soon brings the bound down.
      const int lane =
          __ffs(keeps_nearest ? warp.ballot(key == cg::reduce(warp, key, Smaller{})) : open) - 1;
      if constexpr (level == 0) {
        compare_tile(group * warp_lanes + lane);
      } else {
        enter<level - 1>(group * warp_lanes + lane);
      }
      if (keeps_nearest && warp.thread_rank() == lane) key = ~0ull;
      open = keeps_nearest ? warp.ballot(key <= tree_bound_) : open & (open - 1);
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
    Key key = ~Key{0};
    if (place > after_ && place < args_.tree.points.count) {
      const float* point = point_at(args_.tree, place);
      const int32_t position = args_.tree.order[place];
      float squared = 0;
#pragma unroll 4
      for (int d = 0; d < args_.tree.points.dimensions; ++d) {
        const float difference = point[d * warp_lanes] - query_[d];
        squared += difference * difference;
      }
      const uint64_t in_tree = pack(__float_as_uint(squared), position);
      if (args_.queries.values.data || position != position_) {
        if constexpr (!is_wide) {
          key = in_tree;
        } else if (in_tree <= tree_bound_) {
          key = wide_key(position);
        }
      }
    }
    keep(key);
    if (size_ + warp_lanes > args_.buffer_size) keeps_nearest ? trim() : flush();
  }

  // Appends the lanes' keys that are within the bound.
  __device__ void keep(Key key) {
    const uint32_t keeping = this_warp().ballot(key <= bound_);
    if (key <= bound_) buffer_[size_ + count_lower_lanes(keeping)] = key;
    size_ += __popc(keeping);
  }

  __device__ Strided own_entries() const { return {this_warp().thread_rank(), size_, warp_lanes}; }

  // Lowers the bound, by bisection, until just the nearest are within it, and drops the others.
  __device__ void trim() {
    const Warp warp = this_warp();
    warp.sync();
    Key low = 0;
    for (int64_t within = size_; within > args_.most;) {
      const Key middle = low + (bound_ - low) / 2;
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
    Key farthest = size_ = 0;
    for (int64_t base = 0; base < before; base += warp_lanes) {
      const int64_t i = base + warp.thread_rank();
      const Key key = i < before ? buffer_[i] : ~Key{0};
      warp.sync();  // All lanes have read before any writes.
      keep(key);
      if (key <= bound_) farthest = Larger{}(farthest, key);
    }
    narrow_to(largest_in_warp(farthest));
  }

  __device__ static Key largest_in_warp(Key key) {
    const Warp warp = this_warp();
    if constexpr (is_wide) {
      const uint64_t distance = cg::reduce(warp, uint64_t(key >> 32), Larger{});
      const uint32_t position = key >> 32 == distance ? uint32_t(key) : 0;
      return Key(distance) << 32 | cg::reduce(warp, position, Larger{});
    } else {
      return cg::reduce(warp, key, Larger{});
    }
  }

  __device__ void flush() {
    const Warp warp = this_warp();
    if (size_ == 0) return;
    const uint64_t first =
        warp.shfl(warp.thread_rank() == 0 ? atomic_add(*args_.found, size_) : 0, 0);
    warp.sync();
    for (const int64_t i : own_entries()) {
      if (first + i >= args_.capacity) break;
      const int32_t neighbour = low_half(uint64_t(buffer_[i]));
      const bool swaps = !args_.queries.values.data && neighbour < position_;
      args_.sources[first + i] = swaps ? neighbour : position_;
      args_.targets[first + i] = swaps ? position_ : neighbour;
    }
    warp.sync();
    size_ = 0;
  }

  const NeighbourArgs& args_;
  const float* query_;
  Key* buffer_;
  Key bound_;
  uint64_t tree_bound_;
  int64_t size_ = 0;
  int32_t position_;
  int32_t after_;  // Only the points at later places count.
};

template <bool keeps_nearest, bool is_wide>
__device__ void find_neighbours(const NeighbourArgs& args) {
  __shared__ float queries[searching_threads];
  Grid grid(args.grid);
  const Warp warp = this_warp();
  const bool is_own = !args.queries.values.data;
  const Points& points = is_own ? args.tree.points : args.queries;
  const int64_t own = thread_rank() / warp_lanes,
                warps = min(thread_count() / warp_lanes, int64_t{args.warps});
  for (int64_t i = own; own < warps && i < points.count; i += warps) {
    if (grid.cancelled()) atomic_add(*args.found, args.give_up_at);
    if (warp.any(fresh(*args.found) >= args.give_up_at)) break;
    // Queries that follow each other in the tree read the same boxes.
    const int32_t position = is_own ? args.tree.order[i] : i;
    if (warp.thread_rank() < points.dimensions)
      queries[threadIdx.x] = coordinate(args.tree, points, position, warp.thread_rank());
    warp.sync();
    // Unless neighbours are ranked, a pair need only be found from one of its ends.
    const int64_t after = is_own && !keeps_nearest ? i : none;
    Search<keeps_nearest, is_wide>(args, queries + warp.meta_group_rank() * warp_lanes, position,
                                   after)
        .run();
    warp.sync();
  }
  grid.sync();
  grid.report(PairCount{*args.found});
}

__device__ bool all_finite(const Points& points) {
  bool finite = true;
  for (const int64_t i : each(int64_t{points.count} * points.dimensions))
    finite &= fabs(at(points.values, i)) < (points.values.wide ? 1e38 : INFINITY);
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
  find_neighbours<false, false>(args);
}

GRID_KERNEL(256, 4) find_nearest(const __grid_constant__ NeighbourArgs args) {
  find_neighbours<true, false>(args);
}

GRID_KERNEL(256, 4) find_within_wide(const __grid_constant__ NeighbourArgs args) {
  find_neighbours<false, true>(args);
}

GRID_KERNEL(256, 3) find_nearest_wide(const __grid_constant__ NeighbourArgs args) {
  find_neighbours<true, true>(args);
}

KERNEL(256, 6) write_index(const __grid_constant__ WriteIndexArgs args) {
  for_arcs_in_order(args.rows, [&](int64_t arc, int32_t source) {
    if (source == none) return;
    args.edge_index[arc] = source;
    args.edge_index[args.rows.arc_count + arc] = args.rows.targets[arc];
  });
}
