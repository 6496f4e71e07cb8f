// The nearest neighbours of each query, for KNNGraph and for RadiusGraph with MaxNeighbors. The
// rules are in gocore/hitgraph/nearest.go.
#include "hitgraph/nearest_lists.cuh"
#include "hitgraph/pair_list.cuh"

inline namespace go {

struct NearestArgs {
  GridLink grid;
  TreeQuery query;
  int32_t most;       // neighbours of a query
  uint64_t* buffers;  // one for each warp, of buffer_size keys, if `most` is above 32
  int64_t buffer_size;

  // The neighbours go straight into an array of shape (2, E). If that is null, they go to `pairs`.
  int64_t* edge_index;
  const int64_t* first_edges;  // of each query
  int64_t edge_count;
  PairList pairs;
};

struct CountNearestArgs {
  GridLink grid;
  TreeQuery query;
  int32_t most;
  int64_t* first_edges;
};

}  // namespace go

namespace {

// A key is (squared distance, index). With float64 points that takes 96 bits.
using NarrowKey = uint64_t;
using WideKey = unsigned __int128;

template <class Key>
constexpr bool is_wide = sizeof(Key) > sizeof(NarrowKey);

template <class Key>
__device__ Key key_of(double squared, int32_t index) {
  if constexpr (is_wide<Key>) {
    return Key(__double_as_longlong(squared)) << 32 | uint32_t(index);
  } else {
    return pack(__float_as_uint(squared), index);
  }
}

// Offers a list every candidate, and narrows the search to the farthest one that the list keeps.
template <class Key, class List>
__device__ void fill_list(const TreeQuery& query, int32_t index, List& list) {
  TreeSearch search(query, index);
  search.for_candidates<BoxOrder::nearest_first>([&](uint64_t candidate) {
    if constexpr (is_wide<Key>) {
      const int32_t target = low_half(candidate);
      const Key key =
          target == none ? ~Key{0} : key_of<Key>(search.wide_squared_distance(target), target);
      if (list.offer(key))
        search.narrow_to_wide(__longlong_as_double(list.bound() >> 32), int32_t(list.bound()));
    } else if (list.offer(candidate)) {
      search.narrow_to(list.bound());
    }
    return true;
  });
}

template <class Key, template <class> class List>
__device__ void find_nearest(const NearestArgs& args) {
  Grid grid(args.grid);
  Key* buffer =
      reinterpret_cast<Key*>(args.buffers) + thread_rank() / warp_lanes * args.buffer_size;
  if (thread_rank() == 0 && !args.edge_index) *args.pairs.found = 0;
  for_queries(args.query, grid, [&](int32_t index, int32_t) {
    const Key bound = key_of<Key>(args.query.squared_radius, INT32_MAX);
    List<Key> list({args.most, bound, buffer, args.buffer_size});
    fill_list<Key>(args.query, index, list);
    const int64_t count = list.finish(/*in_order=*/args.edge_index != nullptr);
    const auto neighbour_at = [&](int64_t i) { return int32_t(list.key_at(i)); };
    if (!args.edge_index) return append_pairs(args.pairs, args.query, index, count, neighbour_at);
    for (const int64_t i : Strided{this_warp().thread_rank(), count, warp_lanes}) {
      const int64_t edge = args.first_edges[index] + i;
      args.edge_index[edge] = neighbour_at(i), args.edge_index[args.edge_count + edge] = index;
    }
  });
  if (!args.edge_index) grid.report(PairCount{*args.pairs.found});
}

}  // namespace

// Finds where each point's edges begin. A point in a small event has fewer than the others.
GRID_KERNEL(1024, 1) count_nearest(const __grid_constant__ CountNearestArgs args) {
  Grid grid(args.grid);
  const PointTree& tree = args.query.tree;
  const auto edges_of = [&](int64_t index) {
    const EventPlaces event = event_of(tree, tree.points, index);
    return min(args.most, event.limit - event.first - 1);
  };
  const auto note = [&](int64_t index, uint64_t before) { args.first_edges[index] = before; };
  grid.report(PairCount{grid.scan(tree.points.count, edges_of, note)});
}

GRID_KERNEL(256, 4) nearest_in_lanes(const __grid_constant__ NearestArgs args) {
  find_nearest<NarrowKey, NearestInLanes>(args);
}

GRID_KERNEL(256, 3) nearest_in_buffers(const __grid_constant__ NearestArgs args) {
  find_nearest<NarrowKey, NearestInBuffer>(args);
}

GRID_KERNEL(256, 3) nearest_in_lanes_wide(const __grid_constant__ NearestArgs args) {
  find_nearest<WideKey, NearestInLanes>(args);
}

GRID_KERNEL(256, 3) nearest_in_buffers_wide(const __grid_constant__ NearestArgs args) {
  find_nearest<WideKey, NearestInBuffer>(args);
}
