// How a graph algorithm is written once, for resident and for paged graphs. The Go side is
// csr.Run.
//
// An algorithm is a struct template over `Arcs`. Its first members are references to its
// arguments, the arcs and the grid. It also has these, which every thread calls:
//
//   progress   all that it must remember from one step to the next, equal in every thread
//   begin()    sets the vertices up
//   next()     does the work between steps, and says whether another follows. It needs a barrier
//              before it uses what the step wrote, and must always have at least one.
//   step()     calls one of the operators below, and does nothing else. On a paged graph it is
//              called several times for one step.
//
// Outside a step only `arcs.rows.offsets` may be read. The operators see only the arcs that a
// mask keeps:
//
//   for_arcs(list, look, act)     act(look(arc)) for the arcs of a frontier. `look` may only read,
//                                 so that the reads of several arcs can overlap.
//   for_rows(wanted, look, act)   the same for the arcs of each vertex that is wanted(vertex)
//   find_entering(wanted, accept, finish)
//                                 finish(vertex, a neighbour with an arc to it that passes
//                                 accept(neighbour), or none), by whole warps of each_by_warp().
//                                 It needs `arcs.reverse`. If that is sorted, it finds the lowest.
//   sum_rows<Real>(term, look, finish)
//                                 finish(look(vertex), the sum of term(arc) over its row). A term
//                                 is not told its arc's source.
//
// The last three are sweeps, which go over all vertices. Go must be told which are used. They may
// overwrite the lists of a frontier, so it must hold nothing that is still needed.
#pragma once

#include "ops/frontier.cuh"
#include "ops/paged_arcs.cuh"
#include "ops/resident_arcs.cuh"

inline namespace go {

// What every graph kernel is given, before its own arguments.
struct GraphLink {
  GridLink grid;
  Rows rows;
  Rows reverse;  // the arcs that enter each vertex; its offsets are null if there are none
  Sweep sweep;
  Paging paging;
};

}  // namespace go

template <class Args>
struct GraphArgs {
  GraphLink link;
  Args own;
};

template <class Algorithm, class Args>
__device__ void run_resident(const GraphLink& link, const Args& args) {
  Grid grid(link.grid);
  ResidentArcs arcs(link.rows, link.reverse, link.sweep, grid);
  Algorithm algorithm{args, arcs, grid};
  for (algorithm.begin(); algorithm.next(); algorithm.step()) {
    // A paged graph whose arcs all fit runs this kernel too, and still counts its steps.
    if (link.paging.table.traffic && thread_rank() == 0) ++link.paging.table.traffic->steps;
  }
}

template <class Algorithm, class Args>
__device__ void run_paged(const GraphLink& link, const Args& args) {
  Grid grid(link.grid);
  PagedArcs arcs(link.rows, link.reverse, link.sweep, grid, link.paging);
  Algorithm algorithm{args, arcs, grid};
  struct Saved {
    decltype(algorithm.progress) of_algorithm;
    PagedArcs::Progress of_arcs;
  };
  static_assert(sizeof(Saved) <= saved_bytes);
  Saved& saved = *static_cast<Saved*>(link.paging.saved);

  bool within_step = link.paging.stage != Stage::run;
  if (within_step) {
    algorithm.progress = saved.of_algorithm, arcs.progress = saved.of_arcs;
  } else {
    algorithm.begin();
  }
  for (; within_step || algorithm.next(); within_step = false) {
    algorithm.step();
    if (link.paging.stage == Stage::turn) return;
    if (arcs.is_paused()) {
      // Every thread has read what was saved before, because next() has a barrier.
      if (thread_rank() == 0) saved = {algorithm.progress, arcs.progress};
      return grid.report(arcs.progress.list, Outcome::paused);
    }
  }
}

// Declares an algorithm's two kernels, which Go sees as one cuda.GraphKernel. The last argument is
// the algorithm's type, in terms of `Arcs`. `threads` and `blocks` are as for KERNEL.
#define GRAPH_KERNEL(threads, blocks, name, Args, ...)                              \
  GRID_KERNEL(threads, blocks) name(const __grid_constant__ GraphArgs<Args> args) { \
    using Arcs = ResidentArcs;                                                      \
    run_resident<__VA_ARGS__>(args.link, args.own);                                 \
  }                                                                                 \
  GRID_KERNEL(1024, 1) paged_##name(const __grid_constant__ GraphArgs<Args> args) { \
    using Arcs = PagedArcs;                                                         \
    run_paged<__VA_ARGS__>(args.link, args.own);                                    \
  }
