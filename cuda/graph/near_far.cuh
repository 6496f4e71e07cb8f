// Near-far shortest paths, step by step. The method is described in gocore/graph/sssp.go.
#pragma once

#include "ops/frontier.cuh"

inline namespace go {

struct SsspArgs {
  GridLink grid;
  Rows out;
  FrontierMemory near;
  int32_t* far;         // two lists of vertex_count
  uint32_t* far_sizes;  // two counts, cleared by Go
  uint32_t* queued_in;  // the step in which each vertex last joined the near frontier
  void* distances;
  double* widened;  // where distances of 32 bits are left as well, or null
  double delta;
  int32_t source;
};

}  // namespace go

template <class Distance>
constexpr Distance unreached = INFINITY;
template <>
constexpr uint32_t unreached<uint32_t> = UINT32_MAX;

// Floats that are not negative order like their bits.
__device__ inline uint32_t lower(uint32_t& distance, uint32_t value) {
  return atomicMin(&distance, value);
}

__device__ inline float lower(float& distance, float value) {
  return __uint_as_float(atomicMin(reinterpret_cast<uint32_t*>(&distance), __float_as_uint(value)));
}

__device__ inline double lower(double& distance, double value) {
  return __longlong_as_double(
      atomicMin(reinterpret_cast<long long*>(&distance), __double_as_longlong(value)));
}

// What is left in the far list.
struct Remainder {
  double minus_nearest;  // 0 if nothing is

  __device__ Remainder operator()(Remainder a, Remainder b) const {
    if (a.minus_nearest == 0) return b;
    return b.minus_nearest == 0 || a.minus_nearest > b.minus_nearest ? a : b;
  }
};

// Whoever runs it calls begin(), and then relaxes the listed arcs for as long as next() has more.
template <class Distance>
class NearFar {
 public:
  struct Progress {
    Frontier near;
    double horizon, delta, nearest_far;
    uint64_t expanded;  // pieces, within this horizon
    uint32_t step, side;
  } progress;

  __device__ explicit NearFar(const SsspArgs& args)
      : progress{Frontier(args.near), args.delta, args.delta, 0, 0, 0, 0},
        args_(args),
        distances_(static_cast<Distance*>(args.distances)) {}

  __device__ void begin(Grid&) const {
    for (const int64_t vertex : each(args_.out.vertex_count)) {
      distances_[vertex] = vertex == args_.source ? 0 : unreached<Distance>;
      args_.queued_in[vertex] = 0;
    }
    if (thread_rank() == 0) progress.near.push(args_.out, args_.source);
  }

  __device__ bool next(Grid& grid) {
    if (sync_or_cancel(grid, progress.step)) return false;
    for (progress.near.advance(); progress.near.size() == 0; progress.near.advance()) {
      const uint32_t waiting = args_.far_sizes[progress.side];
      if (waiting == 0) return finish(grid), false;
      move_horizon(grid, waiting);
    }
    progress.expanded += progress.near.size();
    ++progress.step;
    return true;
  }

  __device__ Listed listed() const { return progress.near.listed(); }

  __device__ Distance distance_of(int32_t vertex) const { return distances_[vertex]; }

  __device__ void relax(Distance from, const Rows& rows, int64_t arc) const {
    const int32_t target = target_of(rows, arc);
    const Distance distance = from + weight_of<Distance>(rows, arc);
    // The first test catches an integer that wrapped around.
    if (distance < from || distance >= distances_[target]) return;
    const Distance before = lower(distances_[target], distance);
    if (distance >= before) return;
    if (distance <= progress.horizon) {
      const bool queued = atomicExch(&args_.queued_in[target], progress.step) == progress.step;
      if (!queued) progress.near.push(args_.out, target);
    } else if (before == unreached<Distance>) {
      // Distances only fall, so a vertex joins the far list once.
      push_far(target);
    }
  }

 private:
  __device__ int32_t* far_list() const {
    return args_.far + progress.side * int64_t{args_.out.vertex_count};
  }

  __device__ void push_far(int32_t vertex) const {
    far_list()[reserve(args_.far_sizes[progress.side])] = vertex;
  }

  // Widens the horizon, and moves the far vertices within it to the near frontier.
  __device__ void move_horizon(Grid& grid, uint32_t waiting) {
    Progress& p = progress;
    const double settled = p.horizon;
    // Buckets widen while going through the far list costs more than their own work.
    p.delta = p.expanded < waiting / 16 ? 2 * p.delta : max(p.delta / 2, args_.delta);
    // After an empty bucket, the next one starts at the nearest vertex that is left.
    p.horizon = (p.expanded ? settled : max(settled, p.nearest_far)) + p.delta;
    p.expanded = 0;

    const int32_t* far = far_list();
    // Every thread has to read this step's counts before any thread changes them.
    grid.sync();
    if (thread_rank() == 0) args_.far_sizes[p.side] = 0;
    p.side ^= 1;
    Remainder remainder{};
    for (const int64_t i : each(waiting)) {
      const double distance = distances_[far[i]];
      if (distance > p.horizon) {
        push_far(far[i]);
        remainder = remainder(remainder, {-distance});
      } else if (distance > settled) {
        p.near.push(args_.out, far[i]);
      }
    }
    p.nearest_far = -grid.reduce(remainder, Remainder{}).minus_nearest;
  }

  // Reports the longest distance, by which Go tells whether integers stayed exact.
  __device__ void finish(Grid& grid) const {
    uint64_t longest = 0;
    for (const int64_t vertex : each(args_.out.vertex_count)) {
      const bool reached = distances_[vertex] != unreached<Distance>;
      const double distance = reached ? double(distances_[vertex]) : double{INFINITY};
      if (reached) longest = max(longest, uint64_t(__double_as_longlong(distance)));
      if (args_.widened) args_.widened[vertex] = distance;
    }
    longest = grid.reduce(longest, [](uint64_t a, uint64_t b) { return max(a, b); });
    grid.report(Outcome::done, longest);
  }

  const SsspArgs& args_;
  Distance* distances_;
};

// Whether an arc of a vertex lies on a shortest path.
__device__ inline bool is_tight(Reals distances, int32_t vertex, const Rows& rows, int64_t arc) {
  double through = at(distances, vertex) + weight_of<double>(rows, arc);
  if (!distances.wide) through = float(through);
  return through < INFINITY && through == at(distances, target_of(rows, arc));
}
