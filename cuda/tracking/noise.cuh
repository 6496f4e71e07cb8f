// Which particle ids stand for no particle. The rule is explained in gocore/internal/noise.
#pragma once

#include <cstdint>

inline namespace go {

struct NoiseRule {
  int64_t id;
  bool is_declared;
};

}  // namespace go

__device__ inline bool is_noise(const NoiseRule& rule, int64_t id) {
  return id == rule.id || id == -1;
}

// Flags to be combined over all hits with Grid::vote. They leave the lowest bit to the caller.
constexpr uint32_t saw_zero = 2, saw_minus_one = 4;

__device__ inline uint32_t noise_flags(int64_t id) {
  return id == 0 ? saw_zero : id == -1 ? saw_minus_one : 0;
}

__device__ inline bool is_in_doubt(const NoiseRule& rule, uint32_t flags) {
  return !rule.is_declared && (flags & saw_zero) && (flags & saw_minus_one);
}
