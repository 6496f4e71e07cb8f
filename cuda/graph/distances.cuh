// The three types in which shortest paths are summed. Each has the size of the weights that it
// serves, apart from double, which also takes over from 32-bit integers that grow too large.
#pragma once

#include "ops/rows.cuh"

template <class Distance>
constexpr Distance unreached = INFINITY;
template <>
constexpr uint32_t unreached<uint32_t> = UINT32_MAX;

template <class Distance>
__device__ Distance length_of(const Arc& arc) {
  if constexpr (sizeof(Distance) == 4) return arc.stored_weight<Distance>();
  return arc.weight();
}

// An atomic minimum that returns the value before. Floats that are not negative order like their
// bits.
__device__ inline uint32_t lower(uint32_t& distance, uint32_t value) {
  return atomicMin(&distance, value);
}

__device__ inline float lower(float& distance, float value) {
  return __uint_as_float(atomicMin(reinterpret_cast<uint32_t*>(&distance), __float_as_uint(value)));
}

__device__ inline double lower(double& distance, double value) {
  return __longlong_as_double(
      atomicMin(reinterpret_cast<long long*>(&distance), __double_as_longlong(value)));
}
