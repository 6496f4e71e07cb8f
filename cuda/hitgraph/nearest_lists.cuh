// Two ways in which a warp keeps the lowest of the distinct keys that it is offered. All lanes must
// make every call together, apart from key_at. Both lists have:
//
//   offer(key)        takes a key from each lane, and returns whether the bound has fallen. A lane
//                     that has no key offers one above the bound.
//   bound()           a key above which nothing is kept
//   finish(in_order)  returns the number of keys that are kept, and sorts them if asked to
//   key_at(i)         one of those keys. Only lane i % 32 may ask for it.
#pragma once

#include "core/block.cuh"

// A shuffle that also takes keys of 128 bits.
template <class Key>
__device__ Key key_of_lane(Key key, uint32_t lane) {
  const uint64_t low = this_warp().shfl(uint64_t(key), lane);
  if constexpr (sizeof(Key) > sizeof(low)) {
    return Key(this_warp().shfl(uint64_t(key >> 64), lane)) << 64 | low;
  } else {
    return low;
  }
}

template <class Key>
struct NearestSettings {
  int32_t most;  // keys that are kept
  Key bound;     // to begin with
  Key* buffer;   // the warp's own, with room for `most` + 32 keys at least
  int64_t buffer_size;
};

// Keeps up to 32 keys in ascending order, one in each lane. The bound is always as low as it can
// be.
template <class Key>
class NearestInLanes {
 public:
  __device__ explicit NearestInLanes(NearestSettings<Key> settings)
      : most_(settings.most), bound_(settings.bound) {}

  __device__ bool offer(Key key) {
    const Warp warp = this_warp();
    const Key before = bound_;
    while (const uint32_t offering = warp.ballot(key <= bound_)) {
      const uint32_t lane = __ffs(offering) - 1;
      insert(key_of_lane(key, lane));
      if (warp.thread_rank() == lane) key = ~Key{0};
    }
    return bound_ < before;
  }

  __device__ Key bound() const { return bound_; }
  __device__ int64_t finish(bool) const { return __popc(this_warp().ballot(own_ <= bound_)); }
  __device__ Key key_at(int64_t) const { return own_; }

 private:
  // Every key above the new one moves up by a lane.
  __device__ void insert(Key key) {
    const Warp warp = this_warp();
    const Key below = key_of_lane(own_, (warp.thread_rank() + warp_lanes - 1) % warp_lanes);
    if (key < own_) own_ = warp.thread_rank() > 0 && key < below ? below : key;
    bound_ = Smaller{}(bound_, key_of_lane(own_, most_ - 1));
  }

  int32_t most_;
  Key bound_;
  Key own_ = ~Key{0};
};

// Keeps any number of keys in a buffer, and drops the highest whenever that is full.
template <class Key>
class NearestInBuffer {
 public:
  __device__ explicit NearestInBuffer(NearestSettings<Key> settings) : s_(settings) {}

  __device__ bool offer(Key key) {
    keep(key);
    if (size_ + warp_lanes <= s_.buffer_size) return false;
    return trim(), true;
  }

  __device__ Key bound() const { return s_.bound; }

  __device__ int64_t finish(bool in_order) {
    if (size_ > s_.most) trim();
    this_warp().sync();
    if (in_order) sort();
    return size_;
  }

  __device__ Key key_at(int64_t i) const { return s_.buffer[i]; }

 private:
  __device__ Strided own_entries() const { return {this_warp().thread_rank(), size_, warp_lanes}; }

  // Appends the lanes' keys that are within the bound.
  __device__ void keep(Key key) {
    const uint32_t keeping = this_warp().ballot(key <= s_.bound);
    if (key <= s_.bound) s_.buffer[size_ + count_lower_lanes(keeping)] = key;
    size_ += __popc(keeping);
  }

  // Lowers the bound, by bisection, until just enough keys are within it, and drops the others.
  __device__ void trim() {
    const Warp warp = this_warp();
    warp.sync();
    Key low = 0;
    for (int64_t within = size_; within > s_.most;) {
      const Key middle = low + (s_.bound - low) / 2;
      uint32_t count = 0;
      for (const int64_t i : own_entries()) count += s_.buffer[i] <= middle;
      count = cg::reduce(warp, count, cg::plus<uint32_t>());
      if (count < uint32_t(s_.most)) {
        low = middle + 1;
      } else {
        s_.bound = middle, within = count;
      }
    }
    const int64_t before = size_;
    Key highest = size_ = 0;
    for (int64_t base = 0; base < before; base += warp_lanes) {
      const int64_t i = base + warp.thread_rank();
      const Key key = i < before ? s_.buffer[i] : ~Key{0};
      warp.sync();  // All lanes have read before any writes.
      keep(key);
      if (key <= s_.bound) highest = Larger{}(highest, key);
    }
    for (int step = 1; step < warp_lanes; step *= 2)
      highest = Larger{}(highest, key_of_lane(highest, warp.thread_rank() ^ step));
    s_.bound = highest;
  }

  // A bitonic sort. Every exchange puts the lower key first, so the size need not be a power of
  // two.
  __device__ void sort() {
    for (int64_t width = 1; width < size_; width *= 2) {
      exchange(2 * width - 1);
      for (int64_t step = width / 2; step > 0; step /= 2) exchange(step);
    }
  }

  // Orders each pair of entries whose places differ in just these bits.
  __device__ void exchange(int64_t bits) {
    for (const int64_t i : own_entries()) {
      const int64_t other = i ^ bits;
      if (other < i || other >= size_) continue;
      const Key a = s_.buffer[i], b = s_.buffer[other];
      if (b < a) s_.buffer[i] = b, s_.buffer[other] = a;
    }
    this_warp().sync();
  }

  NearestSettings<Key> s_;
  int64_t size_ = 0;
};
