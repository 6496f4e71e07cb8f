// Removes candidates until no measurement is shared.
//
// A track's rank only improves, so one that is not the best holder of any shared measurement will
// be removed at its present rank whatever happens first. Each round removes all such tracks, until
// nothing is shared. Sorted by rank at removal they are the sequential order, and a looser
// max_shared or a cap only cuts that order short.
#pragma once

#include "tracking/candidates.cuh"

namespace {

// Finds the entry that stands for this entry's id, or none if the table is too crowded. The first
// probe keeps small ids close together, and the later ones leave a crowded region at once.
__device__ int32_t find_measurement(const ResolveArgs& args, int32_t entry) {
  const int64_t id = at(args.ids, entry);
  const uint64_t step = scramble(id) | 1;
  uint64_t slot = uint64_t(id) <= args.table_mask ? id : step >> 32;
  for (int probe = 0; probe < max_probes; ++probe, slot += step) {
    int32_t& occupant = args.table[slot & args.table_mask];
    int32_t found = occupant;
    if (found == none) found = atomicCAS(&occupant, none, entry);
    if (found == none) return args.holders[entry] = {}, entry;
    if (at(args.ids, found) == id) return found;
  }
  return none;
}

// A measurement is contested if the entry that stands for it is another track's.
__device__ uint32_t find_measurements(const ResolveArgs& args, int32_t track) {
  uint32_t flags = 0;
  for_entries(args, track, [&](int32_t entry) {
    const int32_t found = args.measurement[entry] = find_measurement(args, entry);
    if (found == none) {
      flags = too_long;
    } else if (found < args.offsets[track] || found >= args.offsets[track + 1]) {
      args.contested[found] = true;
    }
  });
  return flags;
}

// Counts this lane's contested entries, and hides the others from for_measurements().
__device__ int32_t keep_contested(const ResolveArgs& args, int32_t track) {
  int32_t kept = 0;
  for_entries(args, track, [&](int32_t entry) {
    if (args.contested[args.measurement[entry]]) {
      ++kept;
    } else {
      args.measurement[entry] = none;
    }
  });
  return kept;
}

__device__ void hold_measurements(const ResolveArgs& args, int32_t track, uint32_t round) {
  for_measurements(args, track, [&](Holders& holders) {
    atomic_max(holders.highest, pack(round, track));
    atomic_max(holders.lowest, pack(round, ~track));
  });
}

__device__ bool is_shared(const Holders& holders) {
  return low_half(holders.highest) != ~low_half(holders.lowest);
}

// Leaves the better of `challenger` and the track that `title` names in this round.
__device__ void contend(const ResolveArgs& args, uint64_t& title, uint32_t round,
                        const Candidate& challenger) {
  for (uint64_t seen = fresh(title);;) {
    if (high_half(seen) == round) {
      const int32_t holder = low_half(seen);
      const Rank& rank = args.ranks[holder];
      const Candidate rival{holder, {rank.quality, rank.id, fresh(rank.shared), rank.length}};
      if (!(rival < challenger)) return;
    }
    const uint64_t found = atomic_cas(title, seen, pack(round, challenger.track));
    if (found == seen) return;
    seen = found;
  }
}

// A word that never orders two ranks wrongly, but may tie them. 24 bits tell apart any two shares
// of tracks up to max_track_length. The top bit keeps it from being taken for (a round, a track).
__device__ uint64_t coarse_rank(const Rank& rank) {
  const uint64_t unshared = (uint64_t(rank.length - rank.shared) << 24) / rank.length;
  return uint64_t{1} << 63 | unshared << 38 | rank.quality >> 26;
}

// Rounds go by coarse ranks for as long as those remove tracks, since a title then takes one atomic
// and no waiting. Tracks that tie all get it, which only puts off the removal of some. Ranks only
// improve, so a later round's coarse ranks override those of an earlier one.
struct Round {
  uint32_t number;
  bool exact;
};

__device__ void rank_and_contend(const ResolveArgs& args, int32_t track, Round round) {
  Candidate self = candidate(args, track);
  const bool is_first = round.number == 1;
  int32_t shared = is_first ? keep_contested(args, track) : 0;
  if (!is_first)
    for_measurements(args, track, [&](const Holders& holders) { shared += is_shared(holders); });
  shared = cg::reduce(this_tile<lanes_per_track>(), shared, cg::plus<int32_t>());
  if (shared != self.rank.shared) {
    // Whoever finds this track holding a title must also see its new rank.
    args.ranks[track].shared = self.rank.shared = shared;
    if (round.exact) __threadfence();
  }
  const uint64_t coarse = coarse_rank(self.rank);
  for_measurements(args, track, [&](Holders& holders) {
    if (!is_first && !is_shared(holders)) return;
    round.exact ? contend(args, holders.best, round.number, self)
                : atomic_max(holders.best, coarse);
  });
}

__device__ bool holds_a_title(const ResolveArgs& args, int32_t track, Round round) {
  const uint64_t own = round.exact ? pack(round.number, track) : coarse_rank(args.ranks[track]);
  bool best = false;
  for_measurements(args, track, [&](const Holders& holders) { best |= holders.best == own; });
  return this_tile<lanes_per_track>().any(best);
}

// Removes tracks until nothing is shared. A track without a title leaves the list with its rank
// frozen: it was removed if that rank counts a shared entry, and survives if not.
__device__ Outcome remove_in_rounds(const ResolveArgs& args, Grid& grid) {
  __shared__ uint32_t next_size;
  int32_t* list = args.undecided + block_share(args.track_count).first;
  int32_t* next_list = list + args.track_count;
  uint32_t size = list_tracks(args, list, [](int32_t) { return true; });
  uint32_t crowded = 0;
  for_tracks(list, size, [&](int32_t track) { crowded |= find_measurements(args, track); });
  if (grid.vote(crowded)) return Outcome::over_budget;

  for (Round round{1, false}; round.number <= max_rounds; ++round.number) {
    if (threadIdx.x == 0) next_size = 0;
    for_tracks(list, size, [&](int32_t track) { rank_and_contend(args, track, round); });
    grid.sync();
    for_tracks(list, size, [&](int32_t track) {
      if (!holds_a_title(args, track, round)) return;
      hold_measurements(args, track, round.number + 1);
      if (threadIdx.x % lanes_per_track == 0) next_list[atomicAdd(&next_size, 1)] = track;
    });
    __syncthreads();
    const uint32_t state = (next_size ? undecided : 0) | (next_size < size ? progress : 0);
    size = next_size;
    int32_t* const spent = list;
    list = next_list, next_list = spent;

    const uint32_t flags = grid.vote(state | (grid.cancelled() ? cancel : 0));
    if (flags & cancel) return Outcome::cancelled;
    if (!(flags & undecided)) return Outcome::done;
    round.exact |= !(flags & progress) || round.number == max_coarse_rounds;
  }
  return Outcome::over_budget;
}

}  // namespace
