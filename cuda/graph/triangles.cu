// Triangles and clustering. The method is described in gocore/graph/triangles.go.
#include "ops/edge_order.cuh"

inline namespace go {

struct alignas(16) UpwardRow {
  int64_t first;
  int64_t limit;
};

// Each edge at its end of lower degree.
struct Upward {
  UpwardRow* rows;
  uint32_t* arcs;  // twice the target, plus 1 if the edge has both directions
};

struct OrientArgs {
  GridLink grid;
  Rows rows;
  Upward upward;
  uint32_t* degrees;
  int64_t* before_runs;
};

struct FindTrianglesArgs {
  Upward upward;
  int32_t first;  // of the vertices that are tried as first corners
  int32_t limit;
  uint32_t* next;  // how many of them have been taken, cleared by Go
  uint64_t* counts;
  bool only_two_way;  // whether a triangle counts for a corner only if its far side is two-way
};

struct ClusterArgs {
  GridLink grid;
  Rows rows;
  const uint64_t* triangles;
  const uint64_t* two_way;
  double* clustering;
};

struct CornerSum {
  uint64_t value;
};

}  // namespace go

namespace {

constexpr int finding_warps = 8;

// A warp's shared memory. It holds a piece of the first corner's row, where third corners are
// sought.
struct Workspace {
  uint32_t arcs[piece_arcs];
  uint32_t third_counts[piece_arcs];
  uint32_t second_arcs[warp_lanes];
  uint32_t second_counts[warp_lanes];
};

class Finder {
 public:
  __device__ Finder(const FindTrianglesArgs& args, Workspace& space) : args_(args), space_(space) {}

  __device__ void count_at(int32_t corner, Span row) {
    uint64_t own = 0;
    for (int64_t first = row.first; first < row.limit; first += piece_arcs) {
      size_ = min(row.limit - first, int64_t{piece_arcs});
      for (int i = lane_; i < size_; i += warp_lanes)
        space_.arcs[i] = args_.upward.arcs[first + i], space_.third_counts[i] = 0;
      for (int64_t base = row.first; base < row.limit; base += warp_lanes)
        own += try_seconds(base, row.limit);
      for (int i = lane_; i < size_; i += warp_lanes)
        credit(space_.arcs[i] / 2, space_.third_counts[i]);
    }
    own = cg::reduce(warp_, own, cg::plus<uint64_t>());
    if (lane_ == 0) credit(corner, own);
  }

 private:
  // Each lane brings a second corner, and the warp looks for their targets in the piece. It returns
  // what this lane found for the first corner.
  __device__ uint32_t try_seconds(int64_t base, int64_t limit) {
    const bool has_second = base + lane_ < limit;
    const uint32_t second = has_second ? args_.upward.arcs[base + lane_] : 0;
    const UpwardRow beyond = has_second ? args_.upward.rows[second / 2] : UpwardRow{};
    space_.second_arcs[lane_] = second, space_.second_counts[lane_] = 0;
    warp_.sync();
    uint32_t own = 0;
    // It says whether the arc closes a triangle that counts for the second corner.
    const auto try_third = [&](int32_t lane, int64_t arc) {
      const uint32_t far_side = args_.upward.arcs[arc];
      const int third = place_of(far_side | 1);
      if ((space_.arcs[third] | 1) != (far_side | 1)) return false;
      own += counts(far_side);
      if (counts(space_.second_arcs[lane])) atomicAdd(&space_.third_counts[third], 1);
      return counts(space_.arcs[third]);
    };
    // The whole warp takes a long row, and shares out what is left together with the short ones.
    const int32_t length = beyond.limit - beyond.first, by_warp = length / warp_lanes * warp_lanes;
    for_asking_lanes(by_warp > 0, [&](uint32_t lane) {
      const int64_t first = warp_.shfl(beyond.first, lane) + lane_;
      uint32_t found = 0;
      for (int32_t i = 0, count = warp_.shfl(by_warp, lane); i < count; i += warp_lanes)
        found += try_third(lane, first + i);
      if (found) atomicAdd(&space_.second_counts[lane], found);
    });
    share_arcs({beyond.first + by_warp, lane_, length - by_warp}, [&](int32_t lane, int64_t arc) {
      if (try_third(lane, arc)) atomicAdd(&space_.second_counts[lane], 1);
    });
    warp_.sync();
    credit(second / 2, space_.second_counts[lane_]);
    return own;
  }

  // The last place in the piece whose arc is not above a value, or 0.
  __device__ int place_of(uint32_t value) const {
    int place = 0;
    for (int left = size_; left > 1; left -= left / 2) {
      if (space_.arcs[place + left / 2] <= value) place += left / 2;
    }
    return place;
  }

  __device__ bool counts(uint32_t far_side) const { return !args_.only_two_way || far_side % 2; }

  __device__ void credit(int32_t vertex, uint64_t count) const {
    if (count) atomic_add(args_.counts[vertex], count);
  }

  const FindTrianglesArgs& args_;
  Workspace& space_;
  const Warp warp_ = this_warp();
  const int32_t lane_ = threadIdx.x % warp_lanes;
  int size_ = 0;  // of the piece
};

}  // namespace

GRID_KERNEL(512, 3) orient(const __grid_constant__ OrientArgs args) {
  Grid grid(args.grid);
  const Rows& rows = args.rows;
  for (const int64_t vertex : each(rows.vertex_count))
    args.degrees[vertex] = row_of(rows, vertex).size(), args.upward.rows[vertex] = {};
  grid.sync();
  const auto rises = [&](int64_t arc, int32_t source) {
    const int32_t target = target_of(rows, arc);
    return pack(args.degrees[source], source) < pack(args.degrees[target], target);
  };
  number_arcs(rows, args.before_runs, grid, rises,
              [&](int64_t arc, int32_t source, bool kept, int64_t before) {
                if (source == none) return;
                const Arc whole(rows, arc, source);
                if (kept) args.upward.arcs[before] = 2u * whole.target + (whole.weight() == 2);
                if (arc == rows.offsets[source]) args.upward.rows[source].first = before;
                if (arc + 1 == rows.offsets[source + 1])
                  args.upward.rows[source].limit = before + kept;
              });
}

// The work of a corner varies a millionfold, so warps take a few at a time as they become free.
static_assert(finding_warps * warp_lanes == 256);
KERNEL(256, 6) find_triangles(const __grid_constant__ FindTrianglesArgs args) {
  constexpr int at_a_time = 8;
  __shared__ Workspace spaces[finding_warps];
  const Warp warp = this_warp();
  Finder finder(args, spaces[warp.meta_group_rank()]);
  while (true) {
    const int64_t first =
        int64_t{args.first} +
        warp.shfl(warp.thread_rank() == 0 ? atomicAdd(args.next, at_a_time) : 0, 0);
    if (first >= args.limit) return;
    const int64_t corner = first + warp.thread_rank();
    const UpwardRow row = corner < min(first + at_a_time, int64_t{args.limit})
                              ? args.upward.rows[corner]
                              : UpwardRow{};
    for_asking_lanes(row.limit - row.first > 1, [&](uint32_t lane) {
      finder.count_at(first + lane, {warp.shfl(row.first, lane), warp.shfl(row.limit, lane)});
    });
  }
}

GRID_KERNEL(1024, 1) cluster(const __grid_constant__ ClusterArgs args) {
  Grid grid(args.grid);
  uint64_t sum = 0;
  for (const int64_t vertex : each(args.rows.vertex_count)) {
    const double degree = row_of(args.rows, vertex).size();
    args.clustering[vertex] =
        (args.triangles[vertex] + args.two_way[vertex]) / max(degree * (degree - 1), 1.0);
    sum += args.triangles[vertex];
  }
  grid.report(CornerSum{grid.reduce(sum, cg::plus<uint64_t>())});
}
