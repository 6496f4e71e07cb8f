// A merge sort for a cooperative grid, which sorts many segments of any sizes at once. It needs
// few barriers for short segments, and no step gives a long one to a single thread.
#pragma once

#include "core/grid.cuh"

// Sorts each segment of some distinct keys, and returns the array that then holds them. That is
// null if the call was cancelled. segment_of(key) gives the Span of a key's segment. `last_place`
// must have the highest bit of the longest segment's last place.
//
// A barrier must come before it, and it ends with one.
template <class Key, class SegmentOf>
__device__ const Key* merge_sort(Key* keys, Key* spare, int64_t count, int64_t last_place,
                                 Grid& grid, SegmentOf segment_of) {
  for (int64_t width = 1; width <= last_place; width *= 2) {
    // Sorted runs of `width` keys are merged in pairs. No two keys are equal, so each finds its own
    // place by counting the lesser keys of the other run.
    for (const int64_t i : each(count)) {
      const Key key = keys[i];
      const Span segment = segment_of(key);
      const int64_t place = i - segment.first, other_run = (place & -width) ^ width;
      const int64_t lesser = count_below(keys + segment.first + other_run,
                                         min(width, segment.size() - other_run), key);
      spare[segment.first + (place & ~width) + lesser] = key;
    }
    Key* const merged = spare;
    spare = keys, keys = merged;
    if (grid.vote(grid.cancelled())) return nullptr;
  }
  return keys;
}
