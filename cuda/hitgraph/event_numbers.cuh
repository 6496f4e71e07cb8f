// The event number of each row in a batch. The rule is explained in gocore/internal/batches.
#pragma once

#include "core/kernel.cuh"

// Checks this thread's share of the rows. Without a batch there is nothing to check.
__device__ inline bool event_numbers_ascend(Integers batch, int64_t rows) {
  bool ascend = true;
  for (const int64_t row : each(batch.data ? rows : 0))
    ascend &= at(batch, row) >= (row > 0 ? at(batch, row - 1) : 0);
  return ascend;
}
