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
    push_row({list(step_ + 1), &memory_.sizes[(step_ + 1) % 3]}, vertex, row_of(rows, vertex));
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
