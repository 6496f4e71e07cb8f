// Near-far shortest paths. The method is described in gocore/graph/sssp.go.
#include "graph/distances.cuh"
#include "graph/search_ends.cuh"
#include "ops/algorithm.cuh"

inline namespace go {

struct SsspArgs {
  FrontierMemory near;
  int32_t* far;         // two lists of far_capacity
  uint32_t* far_sizes;  // two counts, cleared by Go
  uint32_t far_capacity;
  uint32_t* queued_in;  // the step in which each vertex last joined the near frontier
  void* distances;
  double stride;  // by which the horizon moves
  double cutoff;
  SearchEnds ends;
};

}  // namespace go

namespace {

// The vertices beyond the horizon.
struct Beyond {
  double nearest;
  uint32_t count;

  __device__ Beyond operator()(Beyond a, Beyond b) const {
    return {a.count == 0 || (b.count > 0 && b.nearest < a.nearest) ? b.nearest : a.nearest,
            a.count + b.count};
  }
};

// The vertices beyond the horizon wait in the far list. If they are too many for it, its size stays
// above its capacity, and they are found by going through all distances, which is then cheaper.
template <class Arcs, class Distance>
struct NearFar {
  const SsspArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    Frontier near;
    double horizon, stride, nearest_far;
    uint64_t expanded;  // the pieces that were walked within this horizon
    uint32_t step, far_side;
  } progress{Frontier(args.near), args.stride, args.stride, 0, 0, 0, 0};

  bool far_is_full = false;  // as far as this thread knows

  // A distance for a target, with the one that it had a moment ago.
  struct Offer {
    int32_t target;
    Distance from, length, known;
  };

  __device__ Distance* distances() const { return static_cast<Distance*>(args.distances); }

  __device__ int32_t* far() const {
    return args.far + progress.far_side * int64_t{args.far_capacity};
  }

  __device__ void push_far(int32_t vertex) {
    if (far_is_full) return;
    const uint32_t place = reserve(args.far_sizes[progress.far_side]);
    far_is_full = place >= args.far_capacity;
    if (!far_is_full) far()[place] = vertex;
  }

  __device__ void begin() const {
    for (const int64_t vertex : each(arcs.rows.vertex_count)) {
      distances()[vertex] = unreached<Distance>;
      args.queued_in[vertex] = 0;
    }
    grid.sync();
    for_sources(args.ends, [&](int32_t source) {
      distances()[source] = 0;
      progress.near.push(arcs.rows, source);
    });
  }

  __device__ bool next() {
    if (sync_or_cancel(grid, progress.step)) return false;
    for (progress.near.advance(); progress.near.size() == 0; progress.near.advance()) {
      const uint32_t waiting = args.far_sizes[progress.far_side];
      if (waiting == 0 || limit() <= progress.horizon) return forget_beyond(limit()), false;
      move_horizon(waiting);
    }
    progress.expanded += progress.near.size();
    return ++progress.step, true;
  }

  // The distance beyond which nothing is asked for, as far as is known by now.
  __device__ double limit() const {
    const int32_t target = args.ends.target;
    const Distance distance = target == none ? unreached<Distance> : distances()[target];
    return distance == unreached<Distance> ? args.cutoff : min(args.cutoff, double(distance));
  }

  // Drops the distances that depend on the moment at which the search stopped.
  __device__ void forget_beyond(double limit) const {
    if (limit == INFINITY) return;
    for (const int64_t vertex : each(arcs.rows.vertex_count)) {
      if (distances()[vertex] > limit) distances()[vertex] = unreached<Distance>;
    }
  }

  __device__ void step() {
    const auto offer = [&](const Arc& arc) {
      return Offer{arc.target, distances()[arc.source], length_of<Distance>(arc),
                   distances()[arc.target]};
    };
    arcs.for_arcs(progress.near.listed(), offer, [&](const Offer& offer) { relax(offer); });
  }

  __device__ void relax(const Offer& offer) {
    const Distance distance = offer.from + offer.length;
    // The second test catches an integer that has wrapped around.
    if (distance >= offer.known || distance < offer.from) return;
    // Most new distances are far ones that need no list, and then nothing waits for the atomic.
    if (distance > progress.horizon && (far_is_full || offer.known != unreached<Distance>))
      return void(lower(distances()[offer.target], distance));
    const Distance before = lower(distances()[offer.target], distance);
    if (distance >= before) return;
    if (distance <= progress.horizon) {
      const bool queued = atomicExch(&args.queued_in[offer.target], progress.step) == progress.step;
      if (!queued) progress.near.push(arcs.rows, offer.target);
    } else if (before == unreached<Distance>) {
      // Distances only fall, so a vertex joins the far list once.
      push_far(offer.target);
    }
  }

  // Widens the horizon, and moves the far vertices within it to the near frontier.
  __device__ void move_horizon(uint32_t waiting) {
    Progress& p = progress;
    const double settled = p.horizon;
    // The stride grows while going through the far list costs more than the work that it yields.
    const uint32_t cost = waiting <= args.far_capacity ? waiting / 16 : arcs.rows.vertex_count / 16;
    p.stride = p.expanded < cost ? 2 * p.stride : max(p.stride / 2, args.stride);
    // If the last move found nothing, this one starts at the nearest vertex that is left.
    p.horizon = (p.expanded ? settled : max(settled, p.nearest_far)) + p.stride;
    p.expanded = 0;

    // Every thread has to read this step's counts before any thread changes them.
    grid.sync();
    const Beyond beyond =
        waiting <= args.far_capacity ? sift_far_list(waiting, settled) : sift_all(settled);
    p.nearest_far = beyond.nearest;
  }

  // Returns the list that was in use, and turns to the other, which is empty.
  __device__ const int32_t* swap_far_lists() {
    const int32_t* old = far();
    if (thread_rank() == 0) args.far_sizes[progress.far_side] = 0;
    progress.far_side ^= 1, far_is_full = false;
    return old;
  }

  __device__ Beyond sift_far_list(uint32_t waiting, double settled) {
    const int32_t* waiters = swap_far_lists();
    Beyond beyond{};
    for (const int64_t i : each(waiting)) {
      const double distance = distances()[waiters[i]];
      if (distance > progress.horizon) {
        push_far(waiters[i]);
        beyond = beyond(beyond, {distance, 1});
      } else if (distance > settled) {
        progress.near.push(arcs.rows, waiters[i]);
      }
    }
    return grid.reduce(beyond, Beyond{});
  }

  __device__ Beyond sift_all(double settled) {
    const auto is_beyond = [&](Distance distance) {
      return distance != unreached<Distance> && distance > progress.horizon;
    };
    Beyond beyond{};
    progress.near.push_where(arcs.rows, [&](int32_t vertex) {
      const Distance distance = distances()[vertex];
      beyond = beyond(beyond, {double(distance), is_beyond(distance)});
      return distance > settled && distance != unreached<Distance> && !is_beyond(distance);
    });
    beyond = grid.reduce(beyond, Beyond{});
    if (beyond.count > args.far_capacity / 2) return beyond;
    swap_far_lists();
    for (const int32_t vertex : each(arcs.rows.vertex_count)) {
      if (is_beyond(distances()[vertex])) push_far(vertex);
    }
    return grid.sync(), beyond;
  }
};

}  // namespace

GRAPH_KERNEL(768, 1, sssp_uint32, SsspArgs, NearFar<Arcs, uint32_t>)
GRAPH_KERNEL(768, 1, sssp_float32, SsspArgs, NearFar<Arcs, float>)
GRAPH_KERNEL(768, 1, sssp_float64, SsspArgs, NearFar<Arcs, double>)
