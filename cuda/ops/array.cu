// Conversion and gathering of arrays. The Go side is gocore/internal/engine.
#include <cuda_fp16.h>

#include <type_traits>

#include "core/element.cuh"
#include "core/kernel.cuh"

inline namespace go {

struct ConvertArgs {
  const uint8_t* from;
  void* to;
  int64_t count;
  int64_t stride;  // in bytes
  Element from_type;
  Element to_type;
  Mailbox* mailbox;
};

struct GatherArgs {
  const uint8_t* from;
  const int32_t* positions;  // null for 0, 1, 2, ...
  void* to;
  int64_t count;
  int64_t stride;  // in bytes
  int32_t element_size;
};

}  // namespace go

namespace {

template <class T>
__device__ T load(const uint8_t* address) {
  return *reinterpret_cast<const T*>(address);
}

// Floats may round. An integer must come out exactly as it went in.
template <class To, class From>
__device__ bool store(void* array, int64_t i, From value) {
  const To converted = static_cast<To>(value);
  static_cast<To*>(array)[i] = converted;
  if constexpr (std::is_floating_point_v<To>) return true;
  // The conversion saturates, and the largest integer rounds back up to this power of two.
  constexpr double too_large = 2.0 * (uint64_t{1} << (8 * sizeof(To) - 2));
  if constexpr (std::is_floating_point_v<From>) return value < too_large && converted == value;
  if constexpr (std::is_unsigned_v<From>) return converted >= 0 && From(converted) == value;
  return converted == value;
}

template <class From>
__device__ bool store_as(Element type, void* array, int64_t i, From value) {
  switch (type) {
    case Element::int32:
      return store<int32_t>(array, i, value);
    case Element::int64:
      return store<int64_t>(array, i, value);
    case Element::float32:
      return store<float>(array, i, value);
    default:
      return store<double>(array, i, value);
  }
}

__device__ bool convert_element(const ConvertArgs& args, int64_t i) {
  const uint8_t* from = args.from + i * args.stride;
  const auto put = [&](auto value) { return store_as(args.to_type, args.to, i, value); };
  // A float with more digits than its type holds may have been rounded, and is then no id.
  const auto put_real = [&](double value, int digits) {
    const bool to_integer = args.to_type == Element::int32 || args.to_type == Element::int64;
    return put(value) && !(to_integer && fabs(value) >= double(int64_t{1} << digits));
  };
  switch (args.from_type) {
    case Element::int8:
      return put(int64_t{load<int8_t>(from)});
    case Element::int16:
      return put(int64_t{load<int16_t>(from)});
    case Element::int32:
      return put(int64_t{load<int32_t>(from)});
    case Element::int64:
      return put(load<int64_t>(from));
    case Element::uint16:
      return put(int64_t{load<uint16_t>(from)});
    case Element::uint32:
      return put(int64_t{load<uint32_t>(from)});
    case Element::uint64:
      return put(load<uint64_t>(from));
    case Element::float16:
      return put_real(__half2float(load<__half>(from)), 11);
    case Element::bfloat16:
      return put_real(__uint_as_float(uint32_t{load<uint16_t>(from)} << 16), 8);
    case Element::float32:
      return put_real(load<float>(from), 24);
    case Element::float64:
      return put_real(load<double>(from), 53);
    default:
      return put(int64_t{load<uint8_t>(from)});
  }
}

template <class Word>
__device__ void gather_words(const GatherArgs& args) {
  for (const int64_t i : each(args.count)) {
    const int64_t position = args.positions ? args.positions[i] : i;
    static_cast<Word*>(args.to)[i] = load<Word>(args.from + position * args.stride);
  }
}

}  // namespace

KERNEL(256, 4) convert(const ConvertArgs args) {
  bool exact = true;
  for (const int64_t i : each(args.count)) exact &= convert_element(args, i);
  if (__syncthreads_or(!exact) && threadIdx.x == 0) args.mailbox->outcome = Outcome::bad_input;
}

KERNEL(256, 4) gather(const GatherArgs args) {
  switch (args.element_size) {
    case 1:
      return gather_words<uint8_t>(args);
    case 2:
      return gather_words<uint16_t>(args);
    case 4:
      return gather_words<uint32_t>(args);
    default:
      return gather_words<uint64_t>(args);
  }
}
