// Joins a group of events into one input, and splits the result again, so that they share the
// launches of an algorithm. The Go side is gocore/internal/engine/splice.go.
#include "core/kernel.cuh"

inline namespace go {

// How a strand's elements change on their way.
enum class Splicing : int32_t {
  bytes,      // copied
  words,      // copied, four bytes each
  integers,   // widened to int64
  reals,      // widened to double
  positions,  // checked to be below `extent`, and shifted
  offsets,    // checked to run from 0 to `extent`, and shifted
  ids,        // made int64 that differ from those of any strand with another `extent`
  labels      // shifted, unless they are none
};

// One array of one event.
struct Strand {
  const void* from;
  void* to;
  bool wide;  // whether `from` holds 64-bit numbers
  Splicing splicing;
  int32_t count;
  int32_t extent;
  int32_t shift;
  int32_t first_tile;
};

// The elements that a block takes at a time.
constexpr int32_t strand_tile = 2048;

struct SpliceArgs {
  const Strand* strands;
  int32_t strand_count;
  int32_t tile_count;
  Mailbox* mailbox;
};

// Where an event's part of the joined tracks begins.
struct Seam {
  int32_t track;
  int32_t entry;
};

struct FindSeamsArgs {
  const int32_t* offsets;
  const int32_t* entries;  // positions in the joined input, which ascend from event to event
  int32_t track_count;
  const int32_t* firsts;  // each event's first position, and the last one's limit
  int32_t seam_count;
  Seam* seams;
};

}  // namespace go

namespace {

// Sets a tile of the strand's destination to value(i).
template <class To, class Value>
__device__ void fill_tile(const Strand& strand, Span tile, Value value) {
  for (const int64_t i : tile.by_thread()) static_cast<To*>(strand.to)[i] = value(i);
}

template <class T>
__device__ void copy_tile(const Strand& strand, Span tile) {
  fill_tile<T>(strand, tile, [&](int64_t i) { return static_cast<const T*>(strand.from)[i]; });
}

// Returns false for an element that cannot be joined.
__device__ bool splice_tile(const Strand& strand, Span tile) {
  const Integers integers{strand.from, strand.wide};
  const uint64_t extent = strand.extent;
  bool valid = true;
  switch (strand.splicing) {
    case Splicing::bytes:
      copy_tile<uint8_t>(strand, tile);
      break;
    case Splicing::words:
      copy_tile<uint32_t>(strand, tile);
      break;
    case Splicing::integers:
      fill_tile<int64_t>(strand, tile, [&](int64_t i) { return at(integers, i); });
      break;
    case Splicing::reals:
      fill_tile<double>(strand, tile,
                        [&](int64_t i) { return at(Reals{strand.from, strand.wide}, i); });
      break;
    case Splicing::positions:
      fill_tile<int32_t>(strand, tile, [&](int64_t i) {
        const uint64_t position = at(integers, i);
        valid &= position < extent;
        return position + strand.shift;
      });
      break;
    case Splicing::offsets:
      // An event's last offset is the next one's first. If both are valid, they write one value.
      fill_tile<int32_t>(strand, tile, [&](int64_t i) {
        const uint64_t offset = at(integers, i);
        valid &= offset <= extent && (i > 0 || offset == 0);
        valid &= i < strand.count - 1 || offset == extent;
        return offset + strand.shift;
      });
      break;
    case Splicing::ids:
      // Small ids stay small, in the event's own range of entries, which keeps lookups local. The
      // others carry the event's number, from 1, in their top byte, which must be free.
      fill_tile<uint64_t>(strand, tile, [&](int64_t i) {
        const uint64_t id = at(integers, i);
        valid &= id >> 56 == 0;
        return id < uint64_t(strand.count) ? id + strand.shift : id | extent << 56;
      });
      break;
    case Splicing::labels:
      fill_tile<int32_t>(strand, tile, [&](int64_t i) {
        const int64_t label = at(integers, i);
        return label == none ? none : label + strand.shift;
      });
      break;
  }
  return valid;
}

}  // namespace

KERNEL(256, 4) splice_strands(const SpliceArgs args) {
  bool valid = true;
  for (int32_t tile = blockIdx.x; tile < args.tile_count; tile += gridDim.x) {
    const auto begun = [&](int32_t i) { return args.strands[i].first_tile <= tile; };
    const Strand strand = args.strands[partition_point(args.strand_count, begun) - 1];
    const int64_t first = int64_t{tile - strand.first_tile} * strand_tile;
    valid &= splice_tile(strand, {first, min(first + strand_tile, int64_t{strand.count})});
  }
  if (__syncthreads_or(!valid) && threadIdx.x == 0) args.mailbox->outcome = Outcome::bad_input;
}

KERNEL(128, 1) find_seams(const FindSeamsArgs args) {
  for (const int64_t i : each(args.seam_count)) {
    const int32_t first = args.firsts[i];
    const int32_t track = partition_point(
        args.track_count, [&](int32_t track) { return args.entries[args.offsets[track]] < first; });
    args.seams[i] = {track, args.offsets[track]};
  }
}
