// The functions of cuda/network/instructions.cuh, written from the PTX manual.
#pragma once

#include <vector>

inline float approximate_exp2(float x) {
  return exp2f(x);
}

inline float approximate_reciprocal(float x) {
  return 1 / x;
}

inline void* aligned_shared_memory() {
  return emulator::shared_memory();
}

// See "Matrix Fragments for mma.m16n8k16 with floating point type". Lane 4 g + t holds
//
//   a0, a2: row g of A       a0, a1: columns 2 t and 2 t + 1    a2, a3: columns 2 t + 8 and 2 t + 9
//   a1, a3: row g + 8 of A
//   b0, b1: column g of B    b0: rows 2 t and 2 t + 1           b1: rows 2 t + 8 and 2 t + 9
//   c0, c1: row g of C       c0, c2: column 2 t                 c1, c3: column 2 t + 1
//   c2, c3: row g + 8 of C
//
// The manual leaves the rounding open. This one rounds towards zero, which is the less accurate
// way.
inline void mma_m16n8k16(float& c0, float& c1, float& c2, float& c3, uint32_t a0, uint32_t a1,
                         uint32_t a2, uint32_t a3, uint32_t b0, uint32_t b1) {
  struct Operands {
    float a[16][16], b_transposed[8][16];
  };
  thread_local Operands of_warps[emulator::block_threads / 32];
  Operands& m = of_warps[threadIdx.x / 32];
  const unsigned g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  const auto unpack = [](uint32_t bits, float* to) {
    const __half2 pair = same_bits<__half2>(bits);
    to[0] = pair.x, to[1] = pair.y;
  };
  unpack(a0, &m.a[g][2 * t]), unpack(a2, &m.a[g][2 * t + 8]);
  unpack(a1, &m.a[g + 8][2 * t]), unpack(a3, &m.a[g + 8][2 * t + 8]);
  unpack(b0, &m.b_transposed[g][2 * t]), unpack(b1, &m.b_transposed[g][2 * t + 8]);
  emulator::sync_threads(32);
  const auto add = [&](float& c, unsigned row, unsigned column) {
    double sum = c;
    for (int k = 0; k < 16; ++k) sum += double(m.a[row][k]) * m.b_transposed[column][k];
    c = same_bits<double>(same_bits<uint64_t>(sum) >> 29 << 29);
  };
  add(c0, g, 2 * t), add(c1, g, 2 * t + 1), add(c2, g + 8, 2 * t), add(c3, g + 8, 2 * t + 1);
  emulator::sync_threads(32);
}

// A copy spoils its target at once and arrives as late as it may, so a missing wait or barrier
// shows.
inline thread_local std::vector<std::pair<void*, const void*>> copies[emulator::block_threads];

inline void start_copy(void* to, const void* from) {
  std::memset(to, 0xFF, 16);
  copies[threadIdx.x].emplace_back(to, from);
}

inline void wait_for_copies() {
  for (const auto [to, from] : copies[threadIdx.x]) std::memcpy(to, from, 16);
  copies[threadIdx.x].clear();
}
