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
