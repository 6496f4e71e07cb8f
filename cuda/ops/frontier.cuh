// The vertices that a search expands next.
#pragma once

#include "ops/rows.cuh"

inline namespace go {

struct FrontierMemory {
  Piece* pieces;    // two lists
  uint32_t* sizes;  // three counts, cleared by Go
  int64_t capacity;
};

}  // namespace go

// One list is read while the other is filled. Their sizes rotate through three counts: one is read,
// one grows, and the third is cleared for the step after. So a step needs only a single barrier.
class Frontier {
 public:
  __device__ explicit Frontier(FrontierMemory memory) : memory_(memory) {}

  __device__ void push(const Rows& rows, int32_t vertex) const {
    push_row(growing(), vertex, row_of(rows, vertex));
  }

  // Pushes every vertex that is wanted(vertex). All threads must call it. A warp pays for one
  // atomic in a thousand vertices, however few of them it wants.
  template <class Wanted>
  __device__ void push_where(const Rows& rows, Wanted wanted) const {
    constexpr int run = 32 * warp_lanes;
    const Warp warp = this_warp();
    for (const int64_t i : each_for_warp((int64_t{rows.vertex_count} + run - 1) / run)) {
      const auto vertex_at = [&](int bit) {
        return i * run + bit * warp_lanes + warp.thread_rank();
      };
      uint32_t chosen = 0, pieces = 0;
      if ((i + 1) * run <= rows.vertex_count) {
        // With no bound to test between them, the loads overlap.
#pragma unroll 8
        for (int bit = 0; bit < 32; ++bit) chosen |= uint32_t(wanted(vertex_at(bit))) << bit;
      } else {
        for (int bit = 0; vertex_at(bit) < rows.vertex_count; ++bit)
          chosen |= uint32_t(wanted(vertex_at(bit))) << bit;
      }
      for (uint32_t left = chosen; left; left &= left - 1)
        pieces += pieces_in<piece_arcs>(row_of(rows, vertex_at(__ffs(left) - 1)));
      const uint32_t through = cg::inclusive_scan(warp, pieces);
      const bool reserves = warp.thread_rank() == warp_lanes - 1 && through > 0;
      Piece* piece = growing().pieces +
                     warp.shfl(reserves ? atomicAdd(growing().size, through) : 0, warp_lanes - 1) +
                     through - pieces;
      for (; chosen; chosen &= chosen - 1) {
        const int32_t vertex = vertex_at(__ffs(chosen) - 1);
        piece = cut_row<piece_arcs>(piece, vertex, row_of(rows, vertex));
      }
    }
  }

  // Makes the pushed vertices current. A barrier must lie between the pushes and this.
  __device__ void advance() {
    step_ = (step_ + 1) % 6;
    size_ = memory_.sizes[step_ % 3];
    if (thread_rank() == 0) memory_.sizes[(step_ + 2) % 3] = 0;
  }

  // The number of pieces, which is at least that of the vertices with arcs.
  __device__ uint32_t size() const { return size_; }

  __device__ Listed listed() const { return {list(step_), size_}; }

 private:
  __device__ PieceList growing() const {
    return {list(step_ + 1), &memory_.sizes[(step_ + 1) % 3]};
  }

  __device__ Piece* list(uint32_t step) const {
    return memory_.pieces + step % 2 * memory_.capacity;
  }

  FrontierMemory memory_;
  uint32_t step_ = 0, size_ = 0;
};

// A barrier for loops of thousands of short steps, which votes on cancellation only now and then.
__device__ inline bool sync_or_cancel(Grid& grid, uint32_t step) {
  if (step % 64 == 63) return grid.vote(grid.cancelled());
  grid.sync();
  return false;
}
