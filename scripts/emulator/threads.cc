#include "threads.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace emulator {
namespace {

constexpr size_t stack_size = 64 << 10;

struct Fiber {
  jmp_buf resume;
  bool started, finished;
};

struct Barrier {
  unsigned arrived, generation;
};

// Memory that ends at a page which cannot be touched.
class GuardedMemory {
 public:
  explicit GuardedMemory(size_t bytes) : size_((bytes / page_ + 2) * page_) {
    mapped_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char* guard = static_cast<char*>(mapped_) + size_ - page_;
    mprotect(guard, page_, PROT_NONE);
    start = std::memset(guard - bytes, 0xFF, bytes);
  }
  ~GuardedMemory() { munmap(mapped_, size_); }

  void* start;

 private:
  const size_t page_ = getpagesize(), size_;
  void* mapped_;
};

struct Block {
  const std::function<void()>* kernel;
  pthread_barrier_t* grid_barrier;
  size_t shared_bytes;
  std::optional<GuardedMemory> shared_memory;
  jmp_buf scheduler;
  Fiber fibers[block_threads];
  Barrier barriers[2 * block_threads];  // a binary tree of groups
  bool progressed;
};

thread_local Block* block;

// _longjmp, because swapcontext makes a system call each time.
void yield() {
  if (!_setjmp(block->fibers[threadIdx.x].resume)) _longjmp(block->scheduler, 1);
}

void run_thread() {
  (*block->kernel)();
  block->fibers[threadIdx.x].finished = block->progressed = true;
  yield();
}

void resume(Fiber& fiber, char* stack) {
  if (_setjmp(block->scheduler)) return;
  if (fiber.started) _longjmp(fiber.resume, 1);
  fiber.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack, 0, stack_size};
  makecontext(&context, run_thread, 0);
  setcontext(&context);
}

void run_block(Block state) {
  block = &state;
  const std::unique_ptr<char[]> stacks(new char[block_threads * stack_size]);
  for (bool running = true; running;) {
    running = block->progressed = false;
    for (threadIdx.x = 0; threadIdx.x < block_threads; ++threadIdx.x) {
      Fiber& fiber = block->fibers[threadIdx.x];
      if (!fiber.finished) resume(fiber, &stacks[threadIdx.x * stack_size]);
      running |= !fiber.finished;
    }
    if (running && !block->progressed) {
      std::fputs("emulator: threads wait at different barriers\n", stderr);
      std::abort();
    }
  }
}

}  // namespace

void sync_threads(unsigned group_size) {
  Barrier& barrier = block->barriers[(block_threads + threadIdx.x) / group_size];
  const unsigned generation = barrier.generation;
  block->progressed = true;
  if (++barrier.arrived == group_size) barrier = {0, generation + 1};
  while (barrier.generation == generation) yield();
}

void sync_grid() {
  sync_threads(block_threads);
  if (threadIdx.x == 0) pthread_barrier_wait(block->grid_barrier);
  sync_threads(block_threads);
}

void* shared_memory() {
  if (!block->shared_memory) block->shared_memory.emplace(block->shared_bytes);
  return block->shared_memory->start;
}

void run_grid(unsigned blocks, size_t shared_bytes, const std::function<void()>& kernel) {
  pthread_barrier_t grid_barrier;
  pthread_barrier_init(&grid_barrier, nullptr, blocks);
  std::vector<std::thread> threads;
  for (unsigned index = 0; index < blocks; ++index) {
    threads.emplace_back([&, index] {
      blockIdx = {index}, blockDim = {block_threads}, gridDim = {blocks};
      run_block({&kernel, &grid_barrier, shared_bytes});
    });
  }
  for (std::thread& thread : threads) thread.join();
  pthread_barrier_destroy(&grid_barrier);
}

}  // namespace emulator
