// The operators of ops/algorithm.cuh, for a graph that is wholly on the GPU.
#pragma once

#include <type_traits>

#include "ops/rows.cuh"

inline namespace go {

// sum_rows cuts hubs finer, so that a warp sums a piece with one round of loads. No piece is cut
// shorter than this.
constexpr int32_t summed_piece_arcs = 128;

}  // namespace go

class ResidentArcs {
 public:
  static constexpr bool paged = false;

  __device__ ResidentArcs(const Rows& rows, const Rows& reverse, const Sweep& sweep, Grid& grid)
      : rows(rows), reverse(reverse), sweep_(sweep), grid_(grid) {}

  const Rows& rows;
  const Rows& reverse;

  template <class Look, class Act>
  __device__ void for_arcs(Listed list, Look look, Act act) const {
    deal_pieces(rows, list, [&](Piece piece) { walk(piece, look, act); });
  }

  template <class Wanted, class Look, class Act>
  __device__ void for_rows(Wanted wanted, Look look, Act act) {
    empty_the_list();
    for (const int32_t vertex : each_by_warp(rows.vertex_count)) {
      Span row = vertex < rows.vertex_count && wanted(vertex) ? row_of(rows, vertex) : Span{};
      // A hub would hold up its warp, so it waits until all warps can share it.
      if (row.size() > piece_arcs) push_row(sweep_.list, vertex, row), row = {};
      walk({row.first, vertex, int32_t(row.size())}, look, act);
    }
    grid_.sync();
    for_arcs({sweep_.list.pieces, *sweep_.list.size}, look, act);
  }

  template <class Wanted, class Accept, class Finish>
  __device__ void find_entering(Wanted wanted, Accept accept, Finish finish) const {
    for (const int32_t vertex : each_by_warp(rows.vertex_count)) {
      const bool looks = vertex < rows.vertex_count && wanted(vertex);
      finish(vertex, first_accepted(looks ? row_of(reverse, vertex) : Span{}, accept));
    }
  }

  // A row is summed by a thread, by a warp or by many warps, as its length suggests.
  template <class Real, bool may_be_masked = true, int loads = 4, class Term, class Look,
            class Finish>
  __device__ void sum_rows(Term term, Look look, Finish finish) {
    constexpr int arcs_by_one_thread = 32;
    static_assert(loads * warp_lanes >= summed_piece_arcs);
    double* hub_sums = static_cast<double*>(sweep_.partials);
    const Warp warp = this_warp();
    const auto sum_by_warp = [&](int64_t first, int count) {
      const int lane = warp.thread_rank();
      const Real part =
          sum_arcs<Real, may_be_masked, loads>(first + lane, count - lane, warp_lanes, term);
      return cg::reduce(warp, part, cg::plus<Real>());
    };

    if (!lists_hubs_) list_hubs<loads * warp_lanes>(hub_sums);
    if (const uint32_t pieces = *sweep_.list.size) {
      for (const int64_t i : each_for_warp(pieces)) {
        const Piece piece = sweep_.list.pieces[i];
        const double sum = sum_by_warp(piece.first, piece.count);
        if (warp.thread_rank() == 0) atomicAdd(&hub_sums[piece.vertex], sum);
      }
      grid_.sync();
    }
    for (const int64_t vertex : each_by_warp(rows.vertex_count)) {
      const Span row = row_of(rows, vertex);
      const auto seen = look(min(vertex, int64_t{rows.vertex_count - 1}));
      const int arcs = min(row.size(), int64_t{piece_arcs + 1});
      Real sum = 0;
      if (arcs <= arcs_by_one_thread) {
        sum = sum_arcs<Real, may_be_masked, at_once>(row.first, arcs, 1, term);
      } else if (arcs > piece_arcs) {
        sum = hub_sums[vertex];
        hub_sums[vertex] = 0;
      }
      for_asking_lanes(arcs > arcs_by_one_thread && arcs <= piece_arcs, [&](uint32_t lane) {
        const Real whole = sum_by_warp(warp.shfl(row.first, lane), warp.shfl(arcs, lane));
        if (warp.thread_rank() == lane) sum = whole;
      });
      if (vertex < rows.vertex_count) finish(seen, sum);
    }
  }

 private:
  // A thread reads this many arcs before it uses any, so that their cache misses overlap.
  static constexpr int at_once = 4;

  // Visits the pieces that the lanes bring. The warp takes a long one in whole batches, and shares
  // out what is left over together with the short ones.
  template <class Look, class Act>
  __device__ void walk(Piece piece, Look look, Act act) const {
    constexpr int batch = at_once * warp_lanes;
    const Warp warp = this_warp();
    // Without anything to read ahead, batches would only cost registers.
    const int32_t in_batches = std::is_same_v<Look, Itself> ? 0 : piece.count / batch * batch;
    if constexpr (!std::is_same_v<Look, Itself>) {
      for_asking_lanes(in_batches > 0, [&](uint32_t lane) {
        const int32_t source = warp.shfl(piece.vertex, lane);
        int64_t first = warp.shfl(piece.first, lane) + warp.thread_rank();
        for (int32_t left = warp.shfl(in_batches, lane); left > 0; left -= batch, first += batch) {
          walk_batch(first, source, look, act);
        }
      });
    }
    share_arcs({piece.first + in_batches, piece.vertex, piece.count - in_batches},
               [&](int32_t source, int64_t arc) {
                 if (is_kept(rows, arc)) act(look(Arc(rows, arc, source)));
               });
  }

  template <class Look, class Act>
  __device__ void walk_batch(int64_t first, int32_t source, Look look, Act act) const {
    const auto arc = [&](int i) { return Arc(rows, first + i * warp_lanes, source); };
    const Arc arcs[at_once] = {arc(0), arc(1), arc(2), arc(3)};
    const decltype(look(arcs[0])) seen[at_once] = {look(arcs[0]), look(arcs[1]), look(arcs[2]),
                                                   look(arcs[3])};
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      if (is_kept(rows, first + i * warp_lanes)) act(seen[i]);
    }
  }

  // Each thread tries the start of its own row, which usually settles it. The warp then goes
  // through the rest of the unsettled rows together.
  template <class Accept>
  __device__ int32_t first_accepted(Span row, Accept accept) const {
    constexpr int probes_by_one_thread = 16;
    const auto probe = [&](int64_t arc) -> uint32_t {
      const int32_t neighbour = reverse.targets[arc];
      return is_kept(reverse, arc) && accept(neighbour) ? neighbour : unsigned_none;
    };
    int32_t found = none;
    for (const int64_t limit = min(row.limit, row.first + probes_by_one_thread);
         found == none && row.first < limit; row.first += at_once) {
#pragma unroll
      for (int i = 0; i < at_once; ++i)
        found = min(uint32_t(found), probe(min(row.first + i, limit - 1)));
    }
    const Warp warp = this_warp();
    for_asking_lanes(found == none && row.first < row.limit, [&](uint32_t lane) {
      const int64_t limit = warp.shfl(row.limit, lane);
      for (int64_t base = warp.shfl(row.first, lane); base < limit; base += warp_lanes) {
        const int32_t own = probe(min(base + warp.thread_rank(), limit - 1));
        if (const uint32_t finders = warp.ballot(own != none)) {
          const int32_t first = warp.shfl(own, __ffs(finders) - 1);
          if (warp.thread_rank() == lane) found = first;
          break;
        }
      }
    });
    return found;
  }

  // Sums the terms of the arcs first, first + step, ... that lie within `count` of the first.
  template <class Real, bool may_be_masked, int loads, class Term>
  __device__ Real sum_arcs(int64_t first, int count, int step, Term term) const {
    Real sum = 0;
    for (int base = 0; base < count; base += loads * step) {
      int32_t targets[loads];
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        const int at = base + i * step;
        const bool kept = at < count && (!may_be_masked || is_kept(rows, first + at));
        // A thread that reads a row alone comes back to its cache line, so it does not stream.
        targets[i] = !kept       ? none
                     : step == 1 ? rows.targets[first + at]
                                 : target_of(rows, first + at);
      }
      Real terms[loads];
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        terms[i] =
            targets[i] == none ? 0 : term(Arc(rows, first + base + i * step, none, targets[i]));
      }
#pragma unroll
      for (int i = 0; i < loads; ++i) sum += terms[i];
    }
    return sum;
  }

  __device__ void empty_the_list() {
    lists_hubs_ = false;
    if (thread_rank() == 0) *sweep_.list.size = 0;
    grid_.sync();
  }

  template <int32_t length>
  __device__ void list_hubs(double* hub_sums) {
    empty_the_list();
    for (const int64_t vertex : each(rows.vertex_count)) {
      const Span row = row_of(rows, vertex);
      if (row.size() <= piece_arcs) continue;
      push_row<length>(sweep_.list, vertex, row);
      hub_sums[vertex] = 0;
    }
    grid_.sync();
    lists_hubs_ = true;
  }

  const Sweep& sweep_;
  Grid& grid_;
  bool lists_hubs_ = false;  // The list then serves every later sum_rows.
};
