// Finds where a looser max_shared or a cap cuts the order of removals short.
#pragma once

#include "tracking/removal_rounds.cuh"

namespace {

// By the final ranks, a measurement stays shared until its second-best holder is removed.
__device__ void find_runners_up(const ResolveArgs& args, Grid& grid, const int32_t* list,
                                uint32_t size) {
  constexpr uint32_t round = max_rounds + 1;
  for_tracks(list, size, [&](int32_t track) {
    const Candidate self = candidate(args, track);
    for_measurements(args, track,
                     [&](Holders& holders) { contend(args, holders.best, round, self); });
  });
  grid.sync();
  for_tracks(list, size, [&](int32_t track) {
    const Candidate self = candidate(args, track);
    for_measurements(args, track, [&](Holders& holders) {
      if (holders.best != pack(round, track)) contend(args, holders.runner_up, round, self);
    });
  });
  grid.sync();
}

// The track whose removal leaves a measurement with one holder.
__device__ Candidate runner_up_of(const ResolveArgs& args, const Holders& holders) {
  return holders.runner_up ? candidate(args, low_half(holders.runner_up)) : Candidate{};
}

// The first removal, from `earliest` on, after which a track's entries are not too often shared.
__device__ Candidate relieved_by(const ResolveArgs& args, int32_t track, Candidate earliest) {
  const auto offends_after = [&](const Candidate& removal) {
    int32_t shared = 0;
    for_measurements(args, track, [&](const Holders& holders) {
      shared += removal < runner_up_of(args, holders);
    });
    return cg::reduce(this_tile<lanes_per_track>(), shared, cg::plus<int32_t>()) >= args.max_shared;
  };
  if (!offends_after(earliest)) return earliest;
  // That removal frees one of the entries. Trying them in a jumbled order halves the choice each
  // time.
  constexpr uint32_t prime_above_any_length = 524'287;
  const uint32_t first = args.offsets[track], length = args.ranks[track].length;
  Candidate enough = candidate(args, track);
  for (uint32_t i = 0; i < length; ++i) {
    const int32_t measurement = args.measurement[first + i * prime_above_any_length % length];
    if (measurement == none) continue;
    const Candidate removal = runner_up_of(args, args.holders[measurement]);
    if (earliest < removal && removal < enough)
      (offends_after(removal) ? earliest : enough) = removal;
  }
  return enough;
}

// The removal after which no track shares too much.
__device__ Candidate last_needed_removal(const ResolveArgs& args, Grid& grid) {
  Candidate last{};
  for (const int64_t track : each(args.track_count)) {
    if (args.ranks[track].shared >= args.max_shared) last = Larger()(last, candidate(args, track));
  }
  last = grid.reduce(last, Larger());
  if (args.max_shared == 1) return last;

  // The tracks that are left may still share too much with each other.
  int32_t* list = args.undecided + block_share(args.track_count).first;
  const uint32_t size =
      list_tracks(args, list, [&](int32_t track) { return last < candidate(args, track); });
  find_runners_up(args, grid, list, size);
  for_tracks(list, size, [&](int32_t track) { last = relieved_by(args, track, last); });
  return grid.reduce(last, Larger());
}

// How many removals lead up to one, and a random removal from either side of it.
struct Probe {
  int32_t removed;
  uint64_t earlier, later;  // (a random number, a track), or 0

  __device__ Probe operator()(const Probe& a, const Probe& b) const {
    return {a.removed + b.removed, max(a.earlier, b.earlier), max(a.later, b.later)};
  }
};

// The last removal up to `last` that the cap allows, found by bisecting with random pivots.
__device__ Candidate last_allowed_removal(const ResolveArgs& args, Grid& grid,
                                          const Candidate& last) {
  if (args.max_iterations >= args.track_count) return last;
  for (Candidate low{}, pivot = last, high = last;;) {
    Probe probe{};
    for (const int64_t track : each(args.track_count)) {
      const Candidate self = candidate(args, track);
      if (self.rank.shared == 0) continue;
      probe.removed += !(pivot < self);
      const uint64_t ticket = pack(scramble(pack(pivot.track, track)) | 1, track);
      if (low < self && self < pivot) probe.earlier = max(probe.earlier, ticket);
      if (pivot < self && self < high) probe.later = max(probe.later, ticket);
    }
    probe = grid.reduce(probe, Probe{});
    const bool allowed = probe.removed <= args.max_iterations;
    (allowed ? low : high) = pivot;
    const uint64_t next = allowed ? probe.later : probe.earlier;
    if (next == 0) return low;
    pivot = candidate(args, low_half(next));
  }
}

}  // namespace
