// A disjoint-set forest that all threads may grow at once. It starts with every element as its own
// parent. A parent is never above its child, so a set's root is its least element.
#pragma once

#include "core/kernel.cuh"

// Returns the root of an element's set, and shortens the path to it. A stale parent is still an
// ancestor, so cached reads and racing writes are harmless while sets are being united.
__device__ inline int32_t find_root(int32_t* parents, int32_t element) {
  int32_t parent = parents[element];
  for (int32_t above; parent > (above = parents[parent]); parent = above) {
    parents[element] = above;
    element = parent;
  }
  return parent;
}

__device__ inline void unite(int32_t* parents, int32_t a, int32_t b) {
  a = find_root(parents, a), b = find_root(parents, b);
  while (a != b) {
    // If the higher one is no longer a root, the atomic reveals its parent.
    const int32_t high = max(a, b), low = min(a, b);
    const int32_t found = atomicCAS(&parents[high], high, low);
    if (found == high) return;
    a = find_root(parents, found), b = low;
  }
}

// Points an element at its root, once all unions have passed a barrier. It writes no other
// element, since a late shortcut could replace a root that another thread has stored.
__device__ inline int32_t point_at_root(int32_t* parents, int32_t element) {
  const int32_t parent = parents[element];
  int32_t root = parent;
  for (int32_t above; root > (above = parents[root]);) root = above;
  if (root != parent) parents[element] = root;
  return root;
}
