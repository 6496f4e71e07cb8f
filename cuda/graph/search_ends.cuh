// Where a search starts and stops. The Go side is gocore/graph/route.go.
#pragma once

#include "core/kernel.cuh"

inline namespace go {

struct SearchEnds {
  const int32_t* sources;  // distinct, or null if there is only one
  int32_t source_count;
  int32_t only_source;
  int32_t target;  // or none
};

}  // namespace go

// Calls visit(source) once for each source, from any thread.
template <class Visit>
__device__ void for_sources(const SearchEnds& ends, Visit visit) {
  for (const int64_t i : each(ends.source_count))
    visit(ends.sources ? ends.sources[i] : ends.only_source);
}
