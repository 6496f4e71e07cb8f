// A k-d tree over points, laid out for warps. The method is described in gocore/internal/spatial.
// point_tree.cu builds the tree, and tree_search.cuh searches it.
//
// The points are put in k-d order and cut into tiles of 32. Each tile has a box, and so has each
// group of 32 boxes, level by level. A warp then tests 32 boxes or 32 points at a time.
#pragma once

#include "core/grid.cuh"

inline namespace go {

constexpr int32_t tree_levels = 6;  // enough for 2^31 points

// Four coordinates, which a thread reads with one load. A point's last quad is padded with zeros,
// which add nothing to a distance.
struct alignas(16) CoordinateQuad {
  float values[4];
};

// The places in the tree that one event has.
struct alignas(8) EventPlaces {
  int32_t first;
  int32_t limit;
};

struct Points {
  Reals values;         // one point after the other
  Integers batch;       // may be null
  EventPlaces* events;  // for each point, if there is a batch
  int32_t count;
  int32_t dimensions;
};

struct PointTree {
  Points points;
  int32_t* order;           // the index of the point at each place
  CoordinateQuad* tiles;    // by tile, quad and lane
  CoordinateQuad* boxes;    // by group, quad, end (low or high) and lane
  uint32_t* lowest;         // the lowest index in each box, by box_number
  int32_t first_groups[6];  // of each level
  int32_t height;           // the number of levels, of which the last has one group
  int32_t quads;            // of a point
};

// Asks for the points of a tree that lie within a radius of each query.
struct TreeQuery {
  PointTree tree;
  Points queries;
  double squared_radius;  // rounded like the points
  uint64_t* next_turn;    // the counter from which blocks take runs of queries
  bool is_own;            // whether the queries are the tree's own points
};

}  // namespace go

__device__ inline const double* wide_point(const Points& points, int64_t index) {
  return static_cast<const double*>(points.values.data) + index * points.dimensions;
}

// A coordinate as the tree holds it. For float64 points, that is the offset from its first point.
__device__ inline float coordinate(const PointTree& tree, const Points& points, int64_t index,
                                   int dimension) {
  if (dimension >= points.dimensions) return 0;
  if (points.values.wide)
    return wide_point(points, index)[dimension] - wide_point(tree.points, 0)[dimension];
  return static_cast<const float*>(points.values.data)[index * points.dimensions + dimension];
}

// The places that belong to the same event as one of some points.
__device__ inline EventPlaces event_of(const PointTree& tree, const Points& points, int64_t index) {
  return points.events ? points.events[index] : EventPlaces{0, tree.points.count};
}

// A box of level 0 holds a tile, and each further level holds 32 times as many places.
__device__ inline int64_t places_in_box(int level) {
  return int64_t{warp_lanes} << 5 * level;
}

// The number of boxes of a level that hold any points. Level -1 stands for the points themselves.
__device__ inline int64_t boxes_in_level(const PointTree& tree, int level) {
  return (int64_t{tree.points.count - 1} >> 5 * (level + 1)) + 1;
}

// Where a box is in an array that has an entry for each box of every level.
__device__ inline int64_t box_number(const PointTree& tree, int level, int64_t box) {
  return int64_t{tree.first_groups[level]} * warp_lanes + box;
}

// The low end of a box's first quad. Its high end, and then the next quads, follow at steps of 32.
__device__ inline CoordinateQuad* box_at(const PointTree& tree, int level, uint32_t box) {
  const int64_t group = tree.first_groups[level] + box / warp_lanes;
  return tree.boxes + group * 2 * tree.quads * warp_lanes + box % warp_lanes;
}

// The first quad of the point at a place. Its other quads follow at steps of 32.
__device__ inline CoordinateQuad* point_at(const PointTree& tree, uint32_t place) {
  return tree.tiles + int64_t{place / warp_lanes} * tree.quads * warp_lanes + place % warp_lanes;
}

// Fills in a value for each box, by box_number, which combines of_point(index) over its points.
// `combine` must leave a value as it is if the other one is none. There is a barrier before each
// level, but none after the last.
template <class Value, class OfPoint, class Combine>
__device__ void summarise_boxes(const PointTree& tree, Grid& grid, Value* summaries,
                                OfPoint of_point, Combine combine) {
  const Warp warp = this_warp();
  for (int level = 0; level < tree.height; ++level) {
    grid.sync();
    for (const int64_t box : each_for_warp(boxes_in_level(tree, level))) {
      const int64_t part = box * warp_lanes + warp.thread_rank();
      Value value = Value(none);
      if (part < boxes_in_level(tree, level - 1)) {
        value =
            level > 0 ? summaries[box_number(tree, level - 1, part)] : of_point(tree.order[part]);
      }
      value = cg::reduce(warp, value, combine);
      if (warp.thread_rank() == 0) summaries[box_number(tree, level, box)] = value;
    }
  }
}
