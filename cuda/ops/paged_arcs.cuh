// The operators of ops/algorithm.cuh, for a graph whose arcs are fetched on demand.
//
// An operator lists the rows that it needs. If it cannot read them all, or they are many, it
// pauses the kernel. Go then brings the fragments in turns, and launches the kernel for each turn
// and once more to resume. Each of those launches enters the same operator again, which does only
// the part of its work that belongs to the stage.
#pragma once

#include "ops/fragments.cuh"

inline namespace go {

constexpr int32_t saved_bytes = 160;

enum class Stage : int32_t { run, turn, resume };

struct Paging {
  Stage stage;
  FragmentTable table;
  uint32_t pause_from;  // the number of pieces from which a step is worth a plan
  int32_t piece_cost;   // what fetching a row costs beyond its length, in arcs
  float resident_share;
  bool all_readable;
  void* saved;  // what a paused kernel remembers
  Listed turn;
};

}  // namespace go

class PagedArcs {
 public:
  static constexpr bool paged = true;

  __device__ PagedArcs(const Rows& rows, const Rows& reverse, const Sweep& sweep, Grid& grid,
                       const Paging& paging)
      : rows(rows),
        reverse(reverse),
        sweep_(sweep),
        grid_(grid),
        paging_(paging),
        fragments_(paging.table, rows),
        stage_(paging.stage) {}

  const Rows& rows;
  const Rows& reverse;  // The same rows if they are symmetric, and otherwise none.

  // What the operators remember across a pause.
  struct Progress {
    Listed list;
    bool lists_all_rows;
  } progress{};

  __device__ bool is_paused() const { return is_paused_; }

  template <class Look, class Act>
  __device__ void for_arcs(Listed list, Look look, Act act) {
    progress.lists_all_rows = false;
    serve([&] { return list; },
          [&](Listed part) { fragments_.walk(part, [&](const Arc& arc) { act(look(arc)); }); });
  }

  template <class Wanted, class Look, class Act>
  __device__ void for_rows(Wanted wanted, Look look, Act act) {
    serve([&] { return list_rows(wanted); },
          [&](Listed part) {
            fragments_.walk(fragments_.within_launch(part),
                            [&](const Arc& arc) { act(look(arc)); });
          });
  }

  template <class Wanted, class Accept, class Finish>
  __device__ void find_entering(Wanted wanted, Accept accept, Finish finish) {
    // Rows that are still wanted are mostly short and side by side, so a warp that has several of
    // them needs fewer requests to the host. Other operators meet hubs, which runs would pile up.
    constexpr uint32_t run = 8;
    uint32_t* lowest = static_cast<uint32_t*>(sweep_.partials);
    if (stage_ == Stage::run) {
      for (const int64_t vertex : each(rows.vertex_count)) lowest[vertex] = unsigned_none;
    }
    const bool complete =
        serve([&] { return list_rows(wanted); },
              [&](Listed part) {
                fragments_.walk<run>(fragments_.within_launch(part), [&](const Arc& arc) {
                  if (accept(arc.target)) atomicMin(&lowest[arc.source], uint32_t(arc.target));
                });
              });
    if (!complete) return;
    grid_.sync();
    for (const int32_t vertex : each_by_warp(rows.vertex_count)) {
      finish(vertex, vertex < rows.vertex_count ? int32_t(lowest[vertex]) : none);
    }
  }

  template <class Real, bool may_be_masked = true, int loads = 4, class Term, class Look,
            class Finish>
  __device__ void sum_rows(Term term, Look look, Finish finish) {
    double* sums = static_cast<double*>(sweep_.partials);
    const auto list_all = [&] {
      if (progress.lists_all_rows) return progress.list;
      for (const int64_t vertex : each(rows.vertex_count)) sums[vertex] = 0;
      const Listed all = list_rows([](int32_t) { return true; });
      progress.lists_all_rows = true;
      return all;
    };
    const auto add_up = [&](Listed part) {
      fragments_.add_up(fragments_.within_launch(part), sums, term);
    };
    if (!serve(list_all, add_up)) return;
    grid_.sync();
    for (const int64_t vertex : each(rows.vertex_count)) {
      finish(look(vertex), Real(sums[vertex]));
      sums[vertex] = 0;
    }
  }

  // These let an algorithm spare the link to the host.

  __device__ bool is_resident(int32_t vertex) const {
    return fragments_.is_resident(row_of(rows, vertex));
  }

  __device__ int64_t cost_of_fetching(int32_t vertex) const {
    const int64_t arcs = row_of(rows, vertex).size();
    return arcs ? arcs + paging_.piece_cost : 0;
  }

  __device__ float resident_share() const { return paging_.resident_share; }

  // If not, the host has to gather each row that is fetched, which takes far longer.
  __device__ bool reads_any_row() const { return paging_.all_readable; }

  // The wanted rows must be resident. It never pauses, so it may be called outside a step.
  template <class Wanted, class Visit>
  __device__ void for_resident_rows(Wanted wanted, Visit visit) {
    fragments_.walk(list_rows(wanted), visit);
  }

 private:
  // Does this launch's part of an operator, and reports whether the whole list has been walked.
  template <class MakeList, class Walk>
  __device__ bool serve(MakeList make_list, Walk walk) {
    if (stage_ == Stage::resume) return stage_ = Stage::run, true;
    if (stage_ == Stage::run) {
      const Listed list = progress.list = make_list();
      if (thread_rank() == 0) ++paging_.table.traffic->steps;
      is_paused_ = list.size >= paging_.pause_from ||
                   !(paging_.all_readable || fragments_.can_read(grid_, list));
      if (is_paused_) return fragments_.report_demand(list), false;
    }
    walk(stage_ == Stage::turn ? paging_.turn : progress.list);
    return stage_ == Stage::run;
  }

  // Lists the wanted rows in the order of their arcs. It ends with a barrier.
  template <class Wanted>
  __device__ Listed list_rows(Wanted wanted) {
    progress.lists_all_rows = false;
    const auto row = [&](int32_t vertex) { return wanted(vertex) ? row_of(rows, vertex) : Span{}; };
    const uint32_t size = grid_.scan(
        rows.vertex_count, [&](int32_t vertex) { return pieces_in<piece_arcs>(row(vertex)); },
        [&](int32_t vertex, uint64_t at) {
          cut_row<piece_arcs>(sweep_.list.pieces + at, vertex, row(vertex));
        });
    grid_.sync();
    return {sweep_.list.pieces, size};
  }

  const Sweep& sweep_;
  Grid& grid_;
  const Paging& paging_;
  Fragments fragments_;
  Stage stage_;
  bool is_paused_ = false;
};
