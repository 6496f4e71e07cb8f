// Expands targets that were packed for the link to the host. The Go side is
// gocore/internal/pager/packed.go.
//
// A target is stored as its step from the one before, which is small in a long, sorted row. Steps
// wrap around at the number of vertices, rounded up to a power of two. A group of 32 steps has one
// width in bits, and so takes that many words. A run begins with a byte for the width of each of
// its groups, and its first step is from 0. The words at which the runs begin come before them all.
#include "core/block.cuh"

inline namespace go {

constexpr int32_t packed_run = 512;

struct UnpackArgs {
  const uint32_t* packed;
  int32_t runs;
  uint32_t mask;
  int32_t* targets;  // room for whole runs
};

}  // namespace go

KERNEL(256, 8) unpack(const UnpackArgs args) {
  constexpr int groups = packed_run / warp_lanes;
  const Warp warp = this_warp();
  for (const int64_t run : each_for_warp(args.runs)) {
    const uint8_t* widths = reinterpret_cast<const uint8_t*>(args.packed + args.packed[run]);
    const uint32_t* words = args.packed + args.packed[run] + groups / 4;
    uint32_t previous = 0;
    for (int group = 0; group < groups; words += widths[group++]) {
      const uint32_t width = widths[group], bit = warp.thread_rank() * width;
      const uint32_t low = width > 0 ? words[bit / 32] : 0,
                     high = bit % 32 + width > 32 ? words[bit / 32 + 1] : 0;
      const uint32_t step = pack(high, low) >> bit % 32 & ((uint64_t{1} << width) - 1);
      const uint32_t target = previous + cg::inclusive_scan(warp, step);
      args.targets[run * packed_run + group * warp_lanes + warp.thread_rank()] = target & args.mask;
      previous = warp.shfl(target, warp_lanes - 1);
    }
  }
}
