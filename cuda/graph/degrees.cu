// Degrees and edge counts, masked or not, of graphs and of partitions. The Go side is
// gocore/internal/csr/degrees.go.
#include "ops/rows.cuh"

inline namespace go {

struct DegreesArgs {
  const int64_t* offsets;
  const int32_t* stored;  // the vertices that have rows, or null for a range from first_stored
  int32_t first_stored;
  int32_t stored_count;
  const uint64_t* mask;
  const int64_t* ranks;  // the set bits before every words_per_rank-th word of the mask
  const int32_t* loops;  // what a vertex's loops add to its arcs, or null
  Integers vertices;     // null for a range from first_vertex
  int64_t first_vertex;
  int64_t count;
  int32_t vertex_count;
  int64_t* degrees;  // or null
  uint64_t* total;   // or null
  Mailbox* mailbox;  // or null
};

}  // namespace go

namespace {

__device__ int64_t kept_before(const DegreesArgs& args, uint64_t arc) {
  if (!args.mask) return arc;
  const uint64_t word = arc / 64;
  int64_t kept = args.ranks[word / words_per_rank];
  // With a fixed count the loads overlap.
#pragma unroll
  for (int back = 1; back < words_per_rank; ++back) {
    kept += __popcll(back <= word % words_per_rank ? args.mask[word - back] : 0);
  }
  return kept + __popcll(args.mask[word] & ((uint64_t{1} << arc % 64) - 1));
}

__device__ int64_t degree_of(const DegreesArgs& args, int32_t vertex) {
  const int64_t row = args.stored ? count_below(args.stored, args.stored_count, vertex)
                                  : vertex - args.first_stored;
  if (row < 0 || row >= args.stored_count || (args.stored && args.stored[row] != vertex)) return 0;
  return kept_before(args, args.offsets[row + 1]) - kept_before(args, args.offsets[row]) +
         (args.loops ? args.loops[row] : 0);
}

}  // namespace

KERNEL(256, 8) degrees(const DegreesArgs args) {
  uint64_t sum = 0;
  for (const int64_t i : each(args.count)) {
    const int64_t vertex = args.vertices.data ? at(args.vertices, i) : args.first_vertex + i;
    const bool known = vertex >= 0 && vertex < args.vertex_count;
    const int64_t degree = known ? degree_of(args, vertex) : 0;
    if (args.degrees) args.degrees[i] = known ? degree : none;
    if (!known && args.mailbox) args.mailbox->outcome = Outcome::bad_input;
    sum += degree;
  }
  if (!args.total) return;
  sum = block_reduce(sum, cg::plus<uint64_t>());
  if (threadIdx.x == 0) atomic_add(*args.total, sum);
}
