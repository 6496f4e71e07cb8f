// Near-far shortest paths. The method is described in gocore/graph/sssp.go.
#include "frontier.cuh"

inline namespace go {

struct SsspArgs {
  GridLink grid;
  Rows out;
  FrontierMemory near;
  int32_t* far;         // two lists of vertex_count
  uint32_t* far_sizes;  // two counts, cleared by Go
  uint32_t* queued_in;  // the step in which each vertex last joined the near frontier
  void* distances;
  double* widened;  // where sssp_uint32 leaves its result
  double delta;
  int32_t source;
};

struct TightArcsArgs {
  GridLink grid;
  Rows out;
  PieceList hubs;
  Reals distances;
  uint32_t* tight;  // a bit for each arc, cleared by Go
};

}  // namespace go

namespace {

template <class Distance>
constexpr Distance unreached = INFINITY;
template <>
constexpr uint32_t unreached<uint32_t> = UINT32_MAX;

// Floats that are not negative order like their bits.
__device__ uint32_t lower(uint32_t& distance, uint32_t value) {
  return atomicMin(&distance, value);
}

__device__ float lower(float& distance, float value) {
  return __uint_as_float(atomicMin(reinterpret_cast<uint32_t*>(&distance), __float_as_uint(value)));
}

__device__ double lower(double& distance, double value) {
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

template <class Distance>
class Search {
 public:
  __device__ explicit Search(const SsspArgs& args)
      : args_(args),
        grid_(args.grid),
        near_(args.near),
        distances_(static_cast<Distance*>(args.distances)),
        horizon_(args.delta) {}

  // Returns false if cancelled.
  __device__ bool run() {
    for (const int64_t vertex : each(args_.out.vertex_count)) {
      distances_[vertex] = vertex == args_.source ? 0 : unreached<Distance>;
      args_.queued_in[vertex] = 0;
    }
    if (thread_rank() == 0) near_.push(args_.out, args_.source);
    grid_.sync();

    for (double delta = args_.delta;;) {
      uint64_t expanded = 0;
      for (near_.advance(); near_.size() > 0; near_.advance()) {
        expanded += near_.size();
        expand();
        if (sync_or_cancel(grid_, step_)) return false;
      }
      const uint32_t waiting = args_.far_sizes[side_];
      if (waiting == 0) return true;
      // Buckets widen while going through the far list costs more than their own work.
      delta = expanded < waiting / 16 ? 2 * delta : max(delta / 2, args_.delta);
      // After an empty bucket, the next one starts at the nearest vertex that is left.
      move_horizon(waiting, (expanded ? horizon_ : max(horizon_, nearest_far_)) + delta);
    }
  }

  // Reports the longest distance, by which Go tells whether integers stayed exact.
  __device__ void finish() {
    uint64_t longest = 0;
    for (const int64_t vertex : each(args_.out.vertex_count)) {
      const bool reached = distances_[vertex] != unreached<Distance>;
      const double distance = reached ? double(distances_[vertex]) : double{INFINITY};
      if (reached) longest = max(longest, uint64_t(__double_as_longlong(distance)));
      if (args_.widened) args_.widened[vertex] = distance;
    }
    longest = grid_.reduce(longest, [](uint64_t a, uint64_t b) { return max(a, b); });
    grid_.report(Outcome::done, longest);
  }

 private:
  __device__ void push_far(uint32_t side, int32_t vertex) const {
    args_.far[side * int64_t{args_.out.vertex_count} + reserve(args_.far_sizes[side])] = vertex;
  }

  __device__ void expand() {
    ++step_;
    near_.for_arcs(
        args_.out, [&](int32_t vertex) { return distances_[vertex]; },
        [&](Distance from, int64_t arc) {
          const int32_t target = target_of(args_.out, arc);
          const Distance distance = from + weight_of<Distance>(args_.out, arc);
          // The first test catches an integer that wrapped around.
          if (distance < from || distance >= distances_[target]) return;
          const Distance before = lower(distances_[target], distance);
          if (distance >= before) return;
          if (distance <= horizon_) {
            if (atomicExch(&args_.queued_in[target], step_) != step_) near_.push(args_.out, target);
          } else if (before == unreached<Distance>) {
            // Distances only fall, so a vertex joins the far list once.
            push_far(side_, target);
          }
        });
  }

  // Moves the far vertices within the new horizon to the near frontier.
  __device__ void move_horizon(uint32_t waiting, double horizon) {
    const double settled = horizon_;
    horizon_ = horizon;
    const int32_t* far = args_.far + side_ * int64_t{args_.out.vertex_count};
    // Every thread has to read this step's counts before any thread changes them.
    grid_.sync();
    if (thread_rank() == 0) args_.far_sizes[side_] = 0;
    side_ ^= 1;
    Remainder remainder{};
    for (const int64_t i : each(waiting)) {
      const double distance = distances_[far[i]];
      if (distance > horizon_) {
        push_far(side_, far[i]);
        remainder = remainder(remainder, {-distance});
      } else if (distance > settled) {
        near_.push(args_.out, far[i]);
      }
    }
    remainder = grid_.reduce(remainder, Remainder{});
    nearest_far_ = -remainder.minus_nearest;
  }

  const SsspArgs& args_;
  Grid grid_;
  Frontier near_;
  Distance* distances_;
  double horizon_, nearest_far_ = 0;
  uint32_t step_ = 0, side_ = 0;
};

template <class Distance>
__device__ void search(const SsspArgs& args) {
  Search<Distance> search(args);
  if (search.run()) search.finish();
}

}  // namespace

GRID_KERNEL(1024, 1) sssp_uint32(const __grid_constant__ SsspArgs args) {
  search<uint32_t>(args);
}

GRID_KERNEL(1024, 1) sssp_float32(const __grid_constant__ SsspArgs args) {
  search<float>(args);
}

GRID_KERNEL(1024, 1) sssp_float64(const __grid_constant__ SsspArgs args) {
  search<double>(args);
}

// Marks the arcs that lie on a shortest path.
GRID_KERNEL(1024, 1) tight_arcs(const __grid_constant__ TightArcsArgs args) {
  Grid grid(args.grid);
  for_all_arcs(args.out, args.hubs, grid, [&](int32_t vertex, int64_t arc) {
    double through = at(args.distances, vertex) + weight_of<double>(args.out, arc);
    if (!args.distances.wide) through = float(through);
    if (through < INFINITY && through == at(args.distances, target_of(args.out, arc))) {
      atomicOr(&args.tight[arc / 32], 1u << arc % 32);
    }
  });
}
