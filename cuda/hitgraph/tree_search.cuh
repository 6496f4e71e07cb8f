// Searches the tree of point_tree.cuh, with one warp for each query.
#pragma once

#include "hitgraph/point_tree.cuh"

inline namespace go {

// The block size of every kernel that searches.
constexpr int32_t searching_threads = 256;

// Rounding two float64 points to float32 offsets changes their distance by less than the query's
// offset divided by this, apart from a part that is in proportion to the distance.
constexpr int32_t slack_divisor = 4194304;

}  // namespace go

// The counter of turns jumps to this when the remaining queries are to be skipped.
constexpr uint64_t no_more_turns = uint64_t{1} << 62;

// Makes for_queries end as soon as each warp has finished its present query.
__device__ inline void skip_remaining_queries(const TreeQuery& query) {
  atomic_max(*query.next_turn, no_more_turns);
}

// Calls serve(index, turn) with a whole warp for each query, and returns false if the call was
// cancelled. It begins and ends with a barrier of the grid.
//
// A tree's own points take their turns in the order of their places. Such queries read nearly the
// same boxes, so a block takes a run of them and its warps share what is in the cache. Some queries
// cost far more than others, so runs and turns go to whoever is free.
template <class Serve>
__device__ bool for_queries(const TreeQuery& query, Grid& grid, Serve serve) {
  __shared__ uint64_t first;
  __shared__ uint32_t taken;
  const Warp warp = this_warp();
  constexpr uint32_t run = 2 * searching_threads / warp_lanes;
  const uint64_t count = query.queries.count;
  if (thread_rank() == 0) *query.next_turn = 0;
  grid.sync();
  bool cancelled = false;
  do {
    __syncthreads();  // Every warp has finished with the last run.
    if (threadIdx.x == 0) first = atomic_add(*query.next_turn, run), taken = 0;
    __syncthreads();
    for (;;) {
      if (grid.cancelled()) cancelled = true, skip_remaining_queries(query);
      uint32_t own = warp.thread_rank() == 0 ? atomicAdd(&taken, 1) : 0;
      // A warp that has just served a query, which may have taken long, checks that it should go
      // on.
      if (own >= run / 2 && own < run && fresh(*query.next_turn) >= no_more_turns) own = run;
      own = warp.shfl(own, 0);
      if (own >= run || first + own >= count) break;
      const int32_t turn = first + own;
      serve(query.is_own ? query.tree.order[turn] : turn, turn);
    }
  } while (first + run < count);
  return !grid.vote(cancelled);
}

// The order in which a search opens the boxes of a group. The nearest first suits a search that
// narrows or ends early.
enum class BoxOrder { by_place, nearest_first };

// For a search that opens every box that is near enough.
struct SkipsNoBox {
  __device__ bool operator()(int64_t) const { return false; }
};

// One warp's search for the neighbours of one query. All lanes must make every call together.
//
// A candidate's key is (squared distance, index), which is the order in which the nearest are kept.
// The key of a box is not above that of any point in it. With float64 points the keys only rule
// candidates out, as gocore/internal/spatial/wide.go explains.
class TreeSearch {
 public:
  // The key of a lane that has no candidate. Its index is none.
  static constexpr uint64_t no_key = UINT64_MAX;

  // The points at places before `first_place` are left out.
  __device__ TreeSearch(const TreeQuery& query, int32_t index, int32_t first_place = 0)
      : query_(query), index_(index), places_(event_of(query.tree, query.queries, index)) {
    __shared__ CoordinateQuad coordinates[searching_threads / 4];
    const Warp warp = this_warp();
    warp.sync();  // The warp's last search has finished reading.
    coordinates[threadIdx.x / 4].values[threadIdx.x % 4] =
        coordinate(query.tree, query.queries, index, warp.thread_rank());
    warp.sync();
    from_ = coordinates + warp.meta_group_rank() * (warp_lanes / 4);
    places_.first = max(places_.first, first_place);
    if (is_wide()) {
      narrow_to_wide(query.squared_radius, INT32_MAX);
    } else {
      narrow_to(pack(__float_as_uint(query.squared_radius), INT32_MAX));
    }
  }

  // Leaves out the float32 points that have a higher key from now on.
  __device__ void narrow_to(uint64_t key) { bound_ = key; }

  // Sets a bound that cannot hide a float64 point up to this squared distance and index.
  __device__ void narrow_to_wide(double squared, int32_t index) {
    // At a distance of 0 the index still counts, because equal points have equal offsets.
    if (squared == 0) return narrow_to(pack(0, index));
    double offset = 0;
    for (int quad = 0; quad < query_.tree.quads; ++quad) {
      for (const double value : from_[quad].values) offset += value * value;
    }
    const double reach = (sqrt(squared) + sqrt(offset) / slack_divisor) * 1.00001 + 1e-18;
    narrow_to(pack(__float_as_uint(reach * reach), INT32_MAX));
  }

  __device__ double wide_squared_distance(int32_t target) const {
    const double *from = wide_point(query_.queries, index_),
                 *to = wide_point(query_.tree.points, target);
    double squared = 0;
    for (int d = 0; d < query_.queries.dimensions; ++d)
      squared += (to[d] - from[d]) * (to[d] - from[d]);
    return squared;
  }

  // Calls visit(neighbour) for each tile that has points within the radius. Each lane gets the
  // index of one, or none. The visit returns false on all lanes to end the search, which then
  // returns false too. Each lane asks skips(box_number) about a box of its own before that is
  // opened.
  template <BoxOrder order, class Visit, class Skips = SkipsNoBox>
  __device__ bool for_neighbours(Visit visit, Skips skips = {}) {
    const auto measure = [&](uint64_t key) {
      int32_t target = low_half(key);
      if (target != none && is_wide() && wide_squared_distance(target) > query_.squared_radius)
        target = none;
      return !this_warp().any(target != none) || visit(target);
    };
    return for_candidates<order>(measure, skips);
  }

  // The same with each lane's key, for every tile that is opened. The visit may narrow the search.
  template <BoxOrder order, class Visit, class Skips = SkipsNoBox>
  __device__ bool for_candidates(Visit visit, Skips skips = {}) {
    const Warp warp = this_warp();
    const PointTree& tree = query_.tree;
    // Each lane holds the key of one box of the present group, until that box has been opened. The
    // search starts above the top level, in a group whose only box is the whole tree.
    uint64_t key = warp.thread_rank() == 0 && places_.first < places_.limit ? 0 : no_key;
    uint64_t postponed[tree_levels + 1];
    uint32_t group = 0;
    for (int level = tree.height;;) {
      uint32_t open = warp.ballot(key <= bound_);
      if (!open) {
        if (++level >= tree.height) return true;
        key = postponed[level], group /= warp_lanes;
        continue;
      }
      if (order == BoxOrder::nearest_first && __popc(open) > 1)
        open = warp.ballot(key == cg::reduce(warp, key, Smaller{}));
      const uint32_t lane = __ffs(open) - 1, box = group * warp_lanes + lane;
      const uint32_t part = box * warp_lanes + warp.thread_rank();
      if (warp.thread_rank() == lane) key = no_key;
      if (level > 0) {
        postponed[level--] = key, group = box;
        key = key_of_box(level, part);
        if (key <= bound_ && skips(box_number(tree, level, part))) key = no_key;
      } else if (!visit(key_of_point(part))) {
        return false;
      }
    }
  }

 private:
  __device__ bool is_wide() const { return query_.queries.values.wide; }

  // It is rounded step by step like the distance to a point, so it can never come out larger.
  __device__ uint64_t key_of_box(int level, uint32_t box) const {
    const int64_t size = places_in_box(level);
    if (box * size >= places_.limit || (box + 1) * size <= places_.first) return no_key;
    const uint32_t lowest = query_.tree.lowest[box_number(query_.tree, level, box)];
    const CoordinateQuad* ends = box_at(query_.tree, level, box);
    float squared = 0;
#pragma unroll 3  // The loads for 12 dimensions, the usual number, then all overlap.
    for (int quad = 0; quad < query_.tree.quads; ++quad, ends += 2 * warp_lanes) {
      const CoordinateQuad low = ends[0], high = ends[warp_lanes], from = from_[quad];
      for (int i = 0; i < 4; ++i) {
        const float gap =
            fmaxf(fmaxf(low.values[i] - from.values[i], from.values[i] - high.values[i]), 0);
        squared += gap * gap;
      }
    }
    return pack(__float_as_uint(squared), lowest);
  }

  __device__ uint64_t key_of_point(uint32_t place) const {
    if (place < uint32_t(places_.first) || place >= uint32_t(places_.limit)) return no_key;
    const int32_t target = query_.tree.order[place];
    const CoordinateQuad* point = point_at(query_.tree, place);
    float squared = 0;
#pragma unroll 3
    for (int quad = 0; quad < query_.tree.quads; ++quad, point += warp_lanes) {
      const CoordinateQuad to = *point, from = from_[quad];
      for (int i = 0; i < 4; ++i)
        squared += (to.values[i] - from.values[i]) * (to.values[i] - from.values[i]);
    }
    const uint64_t key = pack(__float_as_uint(squared), target);
    return key > bound_ || (query_.is_own && target == index_) ? no_key : key;
  }

  const TreeQuery& query_;
  int32_t index_;
  EventPlaces places_;  // Only the points at these places count.
  const CoordinateQuad* from_;
  uint64_t bound_;
};
