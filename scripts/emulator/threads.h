// Each block is an OS thread, and each of its CUDA threads a fiber that yields at barriers.
#pragma once

#include <functional>

struct Dimension {
  unsigned x;
};

inline thread_local Dimension threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

constexpr unsigned block_threads = 64;

// Waits for the aligned group of that many threads.
void sync_threads(unsigned group_size);
void sync_grid();
// The bytes that the launch asked for. An access past their end crashes.
void* shared_memory();
void run_grid(unsigned blocks, size_t shared_bytes, const std::function<void()>& kernel);

}  // namespace emulator
