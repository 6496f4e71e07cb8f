// A list of edges, as a caller gives it.
#pragma once

#include "core/kernel.cuh"

inline namespace go {

struct EdgeEnds {
  Integers source;
  Integers target;
  int64_t count;
};

}  // namespace go

// An edge between positions as one number, which sorts by the first end and then by the second.
__device__ inline uint64_t key_of(const EdgeEnds& ends, int64_t i, bool lower_end_first) {
  const uint32_t source = at(ends.source, i), target = at(ends.target, i);
  return lower_end_first && target < source ? pack(target, source) : pack(source, target);
}

// An arc and its reverse get opposite values, and a loop gets 0. So the hashes of symmetric arcs
// sum to 0, and those of any others do so with a chance of about 2^-64.
__device__ inline uint64_t arc_hash(uint32_t source, uint32_t target, double weight) {
  const uint64_t bits = __double_as_longlong(weight + 0.0);  // Adding zero turns -0 into 0.
  const uint64_t hash = scramble(scramble(pack(min(source, target), max(source, target))) + bits);
  return source == target ? 0 : source < target ? hash : -hash;
}
