// A k-d tree over points, laid out for warps. The method is described in gocore/hitgraph/radius.go.
//
// The points are put in k-d order and cut into tiles of 32. Each tile has a box, and so has each
// group of 32 boxes, level by level. A warp then tests 32 boxes or 32 points at a time.
#pragma once

#include "core/grid.cuh"

inline namespace go {

constexpr int32_t tree_levels = 6;  // enough for 2^31 points

struct Points {
  Reals values;  // one point after the other
  int32_t count;
  int32_t dimensions;
};

struct PointTree {
  Points points;
  int32_t* order;  // the position of the point at each place
  float* tiles;    // by tile, dimension and lane
  // By group, row and lane. The rows are the low and high end in each dimension, and last the bits
  // of the lowest position in the box.
  float* boxes;
  int32_t first_groups[6];  // of each level
  int32_t height;           // the number of levels, of which the last has one group
};

}  // namespace go

__device__ inline const double* wide_point(const Points& points, int64_t position) {
  return static_cast<const double*>(points.values.data) + position * points.dimensions;
}

// A coordinate as the tree holds it. For float64 points, that is the offset from its first point.
__device__ inline float coordinate(const PointTree& tree, const Points& points, int64_t position,
                                   int dimension) {
  if (points.values.wide)
    return wide_point(points, position)[dimension] - wide_point(tree.points, 0)[dimension];
  return static_cast<const float*>(points.values.data)[position * points.dimensions + dimension];
}

// A box of level 0 holds a tile, and each further level holds 32 times as many places.
__device__ inline int64_t places_in_box(int level) {
  return int64_t{warp_lanes} << 5 * level;
}

// The first row of a box. Its other rows follow at steps of 32.
__device__ inline float* box_at(const PointTree& tree, int level, int64_t box) {
  const int64_t group = tree.first_groups[level] + box / warp_lanes;
  return tree.boxes + group * (2 * tree.points.dimensions + 1) * warp_lanes + box % warp_lanes;
}

__device__ inline float* point_at(const PointTree& tree, int64_t place) {
  return tree.tiles + place / warp_lanes * tree.points.dimensions * warp_lanes + place % warp_lanes;
}

struct Axis {
  int dimension;
  float low, high;
};

// The dimension in which a sample of a node's points varies most. A sample is quick, and rarely
// holds an outlier. Each lane looks at one dimension, and every warp finds the same.
__device__ inline Axis widest_axis(const PointTree& tree, Span node) {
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

// A block sorts a node's points into bins along its widest axis. That splits it well enough, since
// the boxes are measured afterwards.
template <int block_threads>
__device__ void order_node(const PointTree& tree, Span node, int32_t* spare_order) {
  __shared__ uint32_t bins[block_threads];
  const Axis axis = widest_axis(tree, node);
  const float scale = blockDim.x / (axis.high - axis.low);
  const auto bin_of = [&](int32_t position) -> uint32_t& {
    const float along =
        (coordinate(tree, tree.points, position, axis.dimension) - axis.low) * scale;
    return bins[int(fminf(fmaxf(along, 0), blockDim.x - 1))];
  };
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (const int64_t place : node.by_thread())
    atomicAdd(&bin_of(spare_order[place] = tree.order[place]), 1);
  __syncthreads();
  bins[threadIdx.x] = block_prefix(bins[threadIdx.x]).before;
  __syncthreads();
  for (const int64_t place : node.by_thread())
    tree.order[node.first + atomicAdd(&bin_of(spare_order[place]), 1)] = spare_order[place];
  __syncthreads();
}

// Each warp measures one box around what its lanes hold. A box with nothing in it is inside out.
__device__ inline void measure_boxes(const PointTree& tree, int level) {
  const Warp warp = this_warp();
  const int dimensions = tree.points.dimensions;
  const int64_t groups = (tree.points.count - 1) / places_in_box(level + 1) + 1;
  for (const int64_t box : each_for_warp(groups * warp_lanes)) {
    const int64_t part = box * warp_lanes + warp.thread_rank();
    const bool present = part * (places_in_box(level) / warp_lanes) < tree.points.count;
    const float* inner = level > 0 ? box_at(tree, level - 1, part) : nullptr;
    uint32_t lowest = unsigned_none;
    if (present)
      lowest = inner ? __float_as_uint(inner[2 * dimensions * warp_lanes]) : tree.order[part];
    float* own = box_at(tree, level, box);
    for (int d = 0; d < dimensions; ++d) {
      float low = INFINITY, high = -INFINITY;
      if (present && inner) {
        low = inner[2 * d * warp_lanes], high = inner[(2 * d + 1) * warp_lanes];
      } else if (present) {
        low = high = point_at(tree, part)[d * warp_lanes] =
            coordinate(tree, tree.points, lowest, d);
      }
      low = cg::reduce(warp, low, Smaller{}), high = cg::reduce(warp, high, Larger{});
      if (warp.thread_rank() == 0)
        own[2 * d * warp_lanes] = low, own[(2 * d + 1) * warp_lanes] = high;
    }
    lowest = cg::reduce(warp, lowest, Smaller{});
    if (warp.thread_rank() == 0) own[2 * dimensions * warp_lanes] = __uint_as_float(lowest);
  }
}

// There must be at least one point.
template <int block_threads>
__device__ void build_tree(const PointTree& tree, int32_t* spare_order, Grid& grid) {
  const int64_t count = tree.points.count;
  for (const int64_t place : each(count)) tree.order[place] = place;
  for (int64_t size = int64_t{1} << (64 - __clzll(count - 1)); size > warp_lanes; size /= 2) {
    grid.sync();
    for (int64_t first = blockIdx.x * size; first + size / 2 < count; first += gridDim.x * size)
      order_node<block_threads>(tree, {first, min(first + size, count)}, spare_order);
  }
  for (int level = 0; level < tree.height; ++level) {
    grid.sync();
    measure_boxes(tree, level);
  }
}
