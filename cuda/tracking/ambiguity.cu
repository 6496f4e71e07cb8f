// Greedy ambiguity resolution in one cooperative launch. The method is described in
// gocore/ambiguity/resolve.go.
#include "tracking/removal_ending.cuh"

namespace {

__device__ uint32_t read_track(const ResolveArgs& args, int32_t track) {
  const int32_t first = args.offsets[track], limit = args.offsets[track + 1];
  if (first < 0 || limit < first || (track == 0 && first != 0) ||
      (track == args.track_count - 1 && limit != args.entry_count)) {
    return invalid;
  }
  const int64_t id = args.track_ids.data ? at(args.track_ids, track) : 0;
  if (limit - first > max_track_length || id != int32_t(id)) return too_long;
  Rank rank{0, int32_t(id), 0, int16_t(limit - first)};
  if (args.pvalue.data) {
    const double pvalue = at(args.pvalue, track);
    if (isnan(pvalue)) return invalid;
    rank.quality = ordered_bits(pvalue);
  } else {
    const float chi2 = args.chi2[track];
    const int64_t ndf = at(args.ndf, track);
    if (isnan(chi2) || (ndf <= 0 && rank.length >= args.min_measurements)) return invalid;
    // It is shifted up as far as a length allows, for coarse_rank().
    rank.quality = pack(rank.length, ~ordered_bits(__fdiv_rn(chi2, float(ndf)))) << 19;
  }
  args.ranks[track] = rank;
  return 0;
}

// Packs the tracks that pass `survives`, and reports the numbers of tracks and entries.
template <class Survives>
__device__ void write_survivors(const ResolveArgs& args, Grid& grid, bool converged,
                                Survives survives) {
  const auto size = [&](int64_t track) {
    const Candidate self = candidate(args, track);
    const bool kept = self.rank.length >= args.min_measurements && survives(self);
    return kept ? pack(1, self.rank.length) : 0;
  };
  const uint64_t total = grid.scan(args.track_count, size, [&](int32_t track, uint64_t before) {
    const int32_t length = low_half(size(track)), first = args.offsets[track];
    args.mask[track] = length != 0;
    if (length == 0) return;
    args.accepted[high_half(before)] = track;
    args.kept_offsets[high_half(before)] = low_half(before);
    for (int32_t i = 0; i < length; ++i) args.kept_entries[low_half(before) + i] = first + i;
  });
  if (thread_rank() == 0) args.kept_offsets[high_half(total)] = low_half(total);
  grid.sync();
  for (const int64_t i : each(args.kept_ids ? low_half(total) : 0)) {
    const int64_t id = at(args.ids, args.kept_entries[i]);
    if (args.ids.wide) {
      static_cast<int64_t*>(args.kept_ids)[i] = id;
    } else {
      static_cast<int32_t*>(args.kept_ids)[i] = id;
    }
  }
  grid.report(ResolveReport{high_half(total), low_half(total), converged});
}

}  // namespace

GRID_KERNEL(1024, 1) resolve(const __grid_constant__ ResolveArgs args) {
  Grid grid(args.grid);
  uint32_t flags = 0;
  for (const int64_t track : each(args.track_count)) flags |= read_track(args, track);
  for (const int64_t slot : each(args.table_mask + 1)) args.table[slot] = none;
  for (const int64_t entry : each(args.entry_count)) args.contested[entry] = false;
  flags = grid.vote(flags);
  if (flags) return grid.report(flags & invalid ? Outcome::bad_input : Outcome::over_budget);

  const Outcome outcome = remove_in_rounds(args, grid);
  if (outcome != Outcome::done) return grid.report(outcome);

  if (args.max_shared == 1 && args.max_iterations >= args.track_count) {
    return write_survivors(args, grid, true,
                           [](const Candidate& self) { return self.rank.shared == 0; });
  }
  const Candidate needed = last_needed_removal(args, grid),
                  last = last_allowed_removal(args, grid, needed);
  write_survivors(args, grid, !(last < needed), [&](const Candidate& self) { return last < self; });
}
