// Walking all arcs of a resident graph in the order in which they are stored.
#pragma once

#include "ops/rows.cuh"

inline namespace go {

// A warp takes this many arcs at a time.
constexpr int32_t run_arcs = 1024;

// Which arcs stand for edges. That is all kept ones, or in a symmetric graph those that do not
// point to a lower vertex.
struct EdgeOrder {
  Rows rows;
  bool symmetric;
  const uint32_t* numbers;  // of each kept arc's edge, or null if edges are numbered row by row
  int64_t* edges_before;    // room for a count for each run
};

}  // namespace go

__device__ inline int64_t count_runs(const Rows& rows) {
  return (rows.arc_count + run_arcs - 1) / run_arcs;
}

// Calls visit(an arc's index, its source) with whole warps, whose first arc is a multiple of 32.
// Beyond the last arc the source is none.
template <class Visit>
__device__ void walk_run(const Rows& rows, int64_t run, Visit visit) {
  const int64_t first = run * run_arcs, last = min(first + run_arcs, rows.arc_count) - 1;
  const int32_t last_source = source_of(rows, last);
  int32_t source = source_of(rows, first);
  for (int64_t base = first; base <= last; base += warp_lanes) {
    const int64_t arc = base + threadIdx.x % warp_lanes;
    if (source < last_source && rows.offsets[source + 1] <= arc) {
      source += count_below(rows.offsets + source + 1, last_source - source, arc + 1);
    }
    visit(arc, arc <= last ? source : none);
  }
}

template <class Visit>
__device__ void for_arcs_in_order(const Rows& rows, Visit visit) {
  for (const int64_t run : each_for_warp(count_runs(rows))) walk_run(rows, run, visit);
}

// Like for_arcs_in_order, but calls visit(arc, source, whether it is chosen(arc, source), the
// number of chosen arcs before it). `before_runs` needs room for a count for each run.
template <class Chosen, class Visit>
__device__ void number_arcs(const Rows& rows, int64_t* before_runs, Grid& grid, Chosen chosen,
                            Visit visit) {
  const Warp warp = this_warp();
  const auto counts = [&](int64_t arc, int32_t source) {
    return source != none && chosen(arc, source);
  };
  for (const int64_t run : each_for_warp(count_runs(rows))) {
    int32_t count = 0;
    walk_run(rows, run, [&](int64_t arc, int32_t source) { count += counts(arc, source); });
    count = cg::reduce(warp, count, cg::plus<int32_t>());
    if (warp.thread_rank() == 0) before_runs[run] = count;
  }
  grid.sync();
  grid.accumulate(before_runs, count_runs(rows));
  for (const int64_t run : each_for_warp(count_runs(rows))) {
    int64_t before = before_runs[run];
    walk_run(rows, run, [&](int64_t arc, int32_t source) {
      const bool own = counts(arc, source);
      const uint32_t lanes = warp.ballot(own);
      visit(arc, source, own, before + count_lower_lanes(lanes));
      before += __popc(lanes);
    });
  }
}

// Like for_arcs_in_order, but calls visit(arc, source, the number of the arc's edge or none).
template <class Visit>
__device__ void for_edges_in_order(const EdgeOrder& order, Grid& grid, Visit visit) {
  const auto is_edge = [&](int64_t arc, int32_t source) {
    return is_kept(order.rows, arc) && (!order.symmetric || source <= order.rows.targets[arc]);
  };
  if (order.numbers) {
    return for_arcs_in_order(order.rows, [&](int64_t arc, int32_t source) {
      const bool own = source != none && is_edge(arc, source);
      visit(arc, source, own ? int64_t{order.numbers[arc]} : none);
    });
  }
  number_arcs(order.rows, order.edges_before, grid, is_edge,
              [&](int64_t arc, int32_t source, bool own, int64_t before) {
                visit(arc, source, own ? before : none);
              });
}
