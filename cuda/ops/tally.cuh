// Sums, for each of many vertices, the weight that its arcs give to each label.
//
// Every vertex gets a hash table of its own, in proportion to its row. The vertices are taken in
// batches, whose tables fit the cache together. The Go side is csr.Traversal.Tally.
#pragma once

#include "ops/rows.cuh"

inline namespace go {

struct TallyMemory {
  void* slots;
  uint64_t* starts;  // where each voter's table would begin if all lay in a row, and the last ends
  Piece* pieces;
  uint32_t* sizes;      // two counters of pieces, used in turn
  int64_t batch_slots;  // A batch's last table begins within this many.
};

}  // namespace go

// The voters from `first` up to `limit`, and their rows.
struct TallyBatch {
  uint64_t base;
  int32_t first, limit;
  uint32_t pieces, turn;
};

// A voter is one of the vertices, which are numbered from 0 for the purpose. `vertex_of` gives a
// voter's vertex, or none if it abstains.
template <class Total>
struct Tally {
  const TallyMemory& memory;
  const Rows& rows;
  int32_t voters;

  struct alignas(2 * sizeof(Total)) Slot {
    Total total;
    uint32_t label;
  };

  // Lays the tables out. A barrier must come before the first batch.
  template <class VertexOf>
  __device__ void plan(Grid& grid, VertexOf vertex_of) const {
    const uint64_t total = grid.scan(
        voters,
        [&](int32_t voter) -> uint64_t {
          const int32_t vertex = vertex_of(voter);
          const int64_t labels =
              vertex == none ? 0 : min(row_of(rows, vertex).size(), int64_t{rows.vertex_count});
          return labels + (labels + 1) / 2;
        },
        [&](int32_t voter, uint64_t before) { memory.starts[voter] = before; });
    if (thread_rank() == 0) memory.starts[voters] = total;
  }

  // Moves on to the voters after the batch, and empties their tables. A barrier must come first.
  template <class VertexOf>
  __device__ void advance(Grid& grid, TallyBatch& batch, VertexOf vertex_of) const {
    batch.first = batch.limit, batch.base = memory.starts[batch.first], batch.turn ^= 1;
    const uint64_t end = batch.base + memory.batch_slots;
    batch.limit = memory.starts[voters] < end ? voters : count_below(memory.starts, voters, end);
    for (const int64_t i : each(memory.starts[batch.limit] - batch.base))
      static_cast<Slot*>(memory.slots)[i] = {0, unsigned_none};
    for (const int32_t i : each(batch.limit - batch.first)) {
      const int32_t vertex = vertex_of(batch.first + i);
      if (vertex != none)
        push_row({memory.pieces, memory.sizes + batch.turn}, vertex, row_of(rows, vertex));
    }
    if (thread_rank() == 0) memory.sizes[batch.turn ^ 1] = 0;
    grid.sync();
    batch.pieces = memory.sizes[batch.turn];
  }

  __device__ Listed rows_of(const TallyBatch& batch) const { return {memory.pieces, batch.pieces}; }

  // Adds a vote, and returns the label's total so far.
  __device__ Total add(const TallyBatch& batch, int32_t voter, uint32_t label, Total weight) const {
    const uint64_t start = memory.starts[voter];
    const uint32_t size = memory.starts[voter + 1] - start;
    Slot* table = static_cast<Slot*>(memory.slots) + (start - batch.base);
    for (uint32_t i = uint64_t{label * 0x9E3779B1u} * size >> 32;; i = i + 1 < size ? i + 1 : 0) {
      const uint32_t owner = atomicCAS(&table[i].label, unsigned_none, label);
      if (owner != unsigned_none && owner != label) continue;
      if constexpr (sizeof(Total) == 8) {
        return atomic_add(table[i].total, weight) + weight;
      } else {
        return atomicAdd(&table[i].total, weight) + weight;
      }
    }
  }
};

// Totals only grow, so the highest rank that any vote leads to is the highest at the end.
__device__ inline void raise_to(uint64_t& best, uint64_t rank) {
  if (rank > fresh(best)) atomic_max(best, rank);
}
