// The types that arrays hold.
#pragma once

#include <cstdint>

inline namespace go {

enum class Element : int32_t {
  absent,
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64
};

}  // namespace go
