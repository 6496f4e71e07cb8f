// Checks the points of a query, and builds the tree of point_tree.cuh.
//
// A node is split by sorting its points into bins along its widest axis. That is good enough,
// because the boxes are measured afterwards. The order within a bin depends on the threads, so the
// tree can differ from run to run. What a search finds in it does not.
#include "hitgraph/event_numbers.cuh"
#include "hitgraph/point_tree.cuh"

inline namespace go {

// The nodes that are larger than a block have at most one bin for each point in all, and this many
// more for the last node of each level.
constexpr int32_t spare_tree_bins = 32768;

struct BinnedPoint {
  int32_t index;
  int32_t bin;
  int32_t rank;  // within the bin
};

struct PlantArgs {
  GridLink grid;
  TreeQuery query;
  BinnedPoint* binned;  // by place
  uint32_t* bins;
  int64_t bin_count;
};

}  // namespace go

namespace {

constexpr int planting_threads = 1024;
static_assert(spare_tree_bins >= 31 * planting_threads);

struct Axis {
  int dimension;
  float low, high;
};

// The dimension in which a sample of a node's points varies most. A sample is quick, and rarely
// holds an outlier. Each lane looks at one dimension.
__device__ Axis sample_axis(const PointTree& tree, Span node) {
  const Warp warp = this_warp();
  const int dimension = min(int(warp.thread_rank()), tree.points.dimensions - 1);
  const int32_t drawn = tree.order[node.first + node.size() * warp.thread_rank() / warp_lanes];
  const float origin = coordinate(tree, tree.points, warp.shfl(drawn, 0), dimension);
  float low = origin, high = origin, sum = 0, squares = 0;
#pragma unroll 8
  for (int i = 0; i < warp_lanes; ++i) {
    const float value = coordinate(tree, tree.points, warp.shfl(drawn, i), dimension);
    low = min(low, value), high = max(high, value);
    sum += value - origin, squares += (value - origin) * (value - origin);
  }
  const float spread = fmaxf(squares - sum * sum / warp_lanes, 0);
  const int widest = low_half(cg::reduce(warp, pack(__float_as_uint(spread), dimension), Larger{}));
  return {widest, warp.shfl(low, widest), warp.shfl(high, widest)};
}

// Gives the whole block the axis of a node. It begins and ends with a barrier of the block.
__device__ Axis widest_axis(const PointTree& tree, Span node) {
  __shared__ Axis shared;
  __syncthreads();
  if (threadIdx.x < warp_lanes) {
    const Axis axis = sample_axis(tree, node);
    if (threadIdx.x == 0) shared = axis;
  }
  __syncthreads();
  return shared;
}

// The places that must be sorted to split the node of some size that holds a place. Only the event
// in the middle of the node has points on both sides of the split.
__device__ Span places_to_sort(const PointTree& tree, int64_t place, int64_t size) {
  const int64_t first = place & -size, middle = first + size / 2;
  if (middle >= tree.points.count) return {};
  const EventPlaces event = event_of(tree, tree.points, middle);
  if (event.first == middle) return {};
  return {max(first, int64_t{event.first}), min(first + size, int64_t{event.limit})};
}

// Counts the point at a place in its bin. A node has a bin for each thread of a block.
__device__ BinnedPoint put_in_bin(const PointTree& tree, Axis axis, int64_t place, uint32_t* bins) {
  const int32_t index = tree.order[place];
  const float scale = blockDim.x / (axis.high - axis.low);
  const float along = (coordinate(tree, tree.points, index, axis.dimension) - axis.low) * scale;
  const int32_t bin = fminf(fmaxf(along, 0), blockDim.x - 1);
  return {index, bin, int32_t(atomicAdd(&bins[bin], 1))};
}

// Moves each thread's point to its new place, once the node's bins are complete. A thread without
// a point passes the index none.
__device__ void move_to_bin(const PointTree& tree, Span node, BinnedPoint point,
                            const uint32_t* bins) {
  __shared__ uint32_t starts[planting_threads];
  starts[threadIdx.x] = block_prefix(bins[threadIdx.x]).before;
  __syncthreads();
  if (point.index != none) tree.order[node.first + starts[point.bin] + point.rank] = point.index;
}

// Splits nodes that are larger than a block. Several blocks share a node, and its bins are global.
__device__ void split_large_nodes(const PlantArgs& args, Grid& grid, int64_t size, uint32_t* bins) {
  const PointTree& tree = args.query.tree;
  const Strided pieces{int64_t{blockIdx.x} * blockDim.x, tree.points.count, thread_count()};
  for (const int64_t first : pieces) {
    const Span node = places_to_sort(tree, first, size);
    if (node.size() == 0) continue;
    const Axis axis = widest_axis(tree, node);
    if (const int64_t place = first + threadIdx.x; place >= node.first && place < node.limit)
      args.binned[place] = put_in_bin(tree, axis, place, bins + first / size * blockDim.x);
  }
  grid.sync();
  for (const int64_t first : pieces) {
    const Span node = places_to_sort(tree, first, size);
    if (node.size() == 0) continue;
    const int64_t place = first + threadIdx.x;
    const bool has_point = place >= node.first && place < node.limit;
    move_to_bin(tree, node, has_point ? args.binned[place] : BinnedPoint{none},
                bins + first / size * blockDim.x);
  }
}

// Splits nodes that have at most a point for each thread. A block takes one node at a time.
__device__ void split_small_nodes(const PointTree& tree, int64_t size) {
  __shared__ uint32_t bins[planting_threads];
  for (const int64_t first : Strided{blockIdx.x * size, tree.points.count, gridDim.x * size}) {
    const Span node = places_to_sort(tree, first, size);
    if (node.size() == 0) continue;
    bins[threadIdx.x] = 0;
    const Axis axis = widest_axis(tree, node);
    BinnedPoint point{none};
    if (threadIdx.x < node.size()) point = put_in_bin(tree, axis, node.first + threadIdx.x, bins);
    __syncthreads();
    move_to_bin(tree, node, point, bins);
  }
}

// Each warp measures one box around what its lanes hold. At level 0 it also fills the tile.
__device__ void measure_boxes(const PointTree& tree, int level) {
  const Warp warp = this_warp();
  for (const int64_t box : each_for_warp(boxes_in_level(tree, level))) {
    // The lanes beyond the last part repeat it, which leaves the box as it is.
    const int64_t own = box * warp_lanes + warp.thread_rank();
    const int64_t part = min(own, boxes_in_level(tree, level - 1) - 1);
    for (int quad = 0; quad < tree.quads; ++quad) {
      CoordinateQuad low, high;
      if (level > 0) {
        const CoordinateQuad* inner = box_at(tree, level - 1, part) + 2 * quad * warp_lanes;
        low = inner[0], high = inner[warp_lanes];
      } else {
        for (int i = 0; i < 4; ++i)
          low.values[i] = coordinate(tree, tree.points, tree.order[part], 4 * quad + i);
        point_at(tree, own)[quad * warp_lanes] = high = low;
      }
      for (float& value : low.values) value = cg::reduce(warp, value, Smaller{});
      for (float& value : high.values) value = cg::reduce(warp, value, Larger{});
      CoordinateQuad* ends = box_at(tree, level, box) + 2 * quad * warp_lanes;
      if (warp.thread_rank() == 0) ends[0] = low, ends[warp_lanes] = high;
    }
  }
}

__device__ bool is_valid(const Points& points) {
  bool finite = true;
  for (const int64_t i : each(int64_t{points.count} * points.dimensions))
    finite &= fabs(at(points.values, i)) < (points.values.wide ? 1e38 : INFINITY);
  return finite && event_numbers_ascend(points.batch, points.count);
}

// Looks up which places belong to the event of each of some points.
__device__ void find_events(const PointTree& tree, const Points& points) {
  const Points& targets = tree.points;
  for (const int64_t index : each(points.events ? points.count : 0)) {
    const int64_t event = at(points.batch, index);
    const auto is_earlier = [&](int64_t i) { return at(targets.batch, i) < event; };
    const auto is_not_later = [&](int64_t i) { return at(targets.batch, i) <= event; };
    points.events[index] = {int32_t(partition_point(targets.count, is_earlier)),
                            int32_t(partition_point(targets.count, is_not_later))};
  }
}

}  // namespace

// The tree must have at least one point.
GRID_KERNEL(1024, 2) plant_tree(const __grid_constant__ PlantArgs args) {
  Grid grid(args.grid);
  const TreeQuery& query = args.query;
  const PointTree& tree = query.tree;
  if (grid.vote(!is_valid(tree.points) || !(query.is_own || is_valid(query.queries))))
    return grid.report(Outcome::bad_input);
  find_events(tree, tree.points);
  if (!query.is_own) find_events(tree, query.queries);

  const int64_t count = tree.points.count;
  for (const int64_t place : each(count)) tree.order[place] = place;
  for (const int64_t bin : each(args.bin_count)) args.bins[bin] = 0;
  uint32_t* unused_bins = args.bins;
  for (int64_t size = int64_t{1} << (64 - __clzll(count - 1)); size > warp_lanes; size /= 2) {
    grid.sync();
    if (size > blockDim.x) {
      split_large_nodes(args, grid, size, unused_bins);
      unused_bins += ((count - 1) / size + 1) * blockDim.x;
    } else {
      split_small_nodes(tree, size);
    }
  }
  for (int level = 0; level < tree.height; ++level) {
    grid.sync();
    measure_boxes(tree, level);
  }
  summarise_boxes(tree, grid, tree.lowest, [](uint32_t index) { return index; }, Smaller{});
}
