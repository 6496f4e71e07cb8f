// Operations of a whole cooperative grid, which let a loop of passes stay on the GPU.
#pragma once

#include "core/block.cuh"

inline namespace go {

constexpr int32_t max_grid_blocks = 1024;

// One block's contribution to a reduction.
struct alignas(32) Partial {
  uint64_t words[4];
};

struct GridLink {
  Partial* partials;  // 2 * max_grid_blocks
  Mailbox* mailbox;
};

}  // namespace go

// Every thread must reach each call, apart from cancelled() and report(). Each call is also a
// barrier: what any thread wrote before it, every thread can read after it.
class Grid {
 public:
  __device__ explicit Grid(GridLink link) : link_(link), last_poll_(clock()) {}

  __device__ void sync() const { cg::this_grid().sync(); }

  // Combines every thread's value, in a fixed order. T{} must be neutral.
  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) {
    const Partial* partials = exchange(block_reduce(value, combine));
    return combine_blocks<T>(partials, gridDim.x, combine);
  }

  __device__ uint32_t vote(uint32_t flags) { return reduce(flags, cg::bit_or<uint32_t>()); }

  // Calls emit(i, the sum of size(j) over j < i) for each i below count, and returns the total.
  // What emit writes is not followed by a barrier.
  template <class Size, class Emit>
  __device__ uint64_t scan(int64_t count, Size size, Emit emit) {
    const cg::plus<uint64_t> plus;
    const Span share = block_share(count);
    uint64_t sum = 0;
    for (const int64_t i : share.by_thread()) sum += size(i);
    const Partial* partials = exchange(block_reduce(sum, plus));

    uint64_t before = combine_blocks<uint64_t>(partials, blockIdx.x, plus);
    for (int64_t base = share.first; base < share.limit; base += blockDim.x) {
      const int64_t i = base + threadIdx.x;
      const Prefix<uint64_t> prefix = block_prefix<uint64_t>(i < share.limit ? size(i) : 0);
      if (i < share.limit) emit(i, before + prefix.before);
      before += prefix.total;
    }
    return combine_blocks<uint64_t>(partials, gridDim.x, plus);
  }

  // Turns counts into where each begins, and returns their sum. A barrier must come before it.
  template <class Count>
  __device__ uint64_t accumulate(Count* counts, int64_t length) {
    const uint64_t total = scan(
        length, [&](int64_t i) { return counts[i]; },
        [&](int64_t i, uint64_t before) { counts[i] = before; });
    sync();
    return total;
  }

  // True on one thread only, to be passed to vote(). Reading host memory takes microseconds, so it
  // is done about once a millisecond, and never in a short kernel.
  __device__ bool cancelled() {
    constexpr uint32_t cycles_between_polls = 2'000'000;
    if (thread_rank() != 0 || uint32_t(clock()) - last_poll_ < cycles_between_polls) return false;
    last_poll_ = clock();
    return fresh(link_.mailbox->cancel);
  }

  // Tells Go how the kernel ended. Without a report the outcome is `done`.
  __device__ void report(Outcome outcome) const {
    if (thread_rank() == 0) link_.mailbox->outcome = outcome;
  }

  // Also passes a struct, which Go reads with engine.Await.
  template <class Report>
  __device__ void report(Report value, Outcome outcome = Outcome::done) const {
    static_assert(sizeof(Report) <= sizeof(Mailbox::report));
    if (thread_rank() == 0) *reinterpret_cast<Report*>(link_.mailbox->report) = value;
    report(outcome);
  }

 private:
  // Publishes this block's value and waits for the others'. Two banks alternate, because a fast
  // block can publish its next value while a slow one still reads these.
  template <class T>
  __device__ const Partial* exchange(T value) {
    static_assert(sizeof(T) <= sizeof(Partial));
    bank_ ^= 1;
    Partial* partials = link_.partials + bank_ * max_grid_blocks;
    if (threadIdx.x == 0) *reinterpret_cast<T*>(&partials[blockIdx.x]) = value;
    sync();
    return partials;
  }

  template <class T, class Combine>
  __device__ static T combine_blocks(const Partial* partials, uint32_t blocks, Combine combine) {
    T value{};
    for (uint32_t block = threadIdx.x; block < blocks; block += blockDim.x) {
      value = combine(value, *reinterpret_cast<const T*>(&partials[block]));
    }
    return block_reduce(value, combine);
  }

  GridLink link_;
  uint32_t last_poll_;
  uint32_t bank_ = 0;
};
