// Greedy ambiguity resolution in one cooperative launch. The method is described in
// gocore/ambiguity/resolve.go.
//
// A track's rank only improves, so one that is not the best holder of any shared measurement will
// be removed at its present rank whatever happens first. Each round removes all such tracks, until
// nothing is shared. Sorted by rank at removal they are the sequential order, and a looser
// max_shared or a cap only cuts that order short.
#include "core/grid.cuh"

inline namespace go {

struct alignas(16) Rank {
  uint64_t quality;  // larger is better
  int32_t id;        // breaks ties, and is 0 if the caller gave no ids
  int16_t shared;    // max_track_length keeps these two small, so that a rank is one load
  int16_t length;
};

// Each word is (a round, a track), so that a new round overrides the last without a reset.
struct alignas(32) Holders {
  uint64_t highest;
  uint64_t lowest;  // holds ~track
  uint64_t best;
  uint64_t runner_up;
};

struct ResolveArgs {
  GridLink grid;
  const int32_t* offsets;
  Integers ids;
  Reals pvalue;  // null under the chi2 rule
  const float* chi2;
  Integers ndf;
  Integers track_ids;  // may be null
  int32_t track_count;
  int32_t entry_count;
  int32_t min_measurements;
  int32_t max_shared;
  int32_t max_iterations;

  int32_t* table;  // a hash table of entries, by id
  uint64_t table_mask;
  int32_t* measurement;  // of each entry: one entry that stands for all with its id, or none
  uint8_t* contested;    // by measurement: whether several tracks hold it to begin with
  Holders* holders;      // by measurement
  Rank* ranks;
  int32_t* undecided;  // two lists of track_count

  uint8_t* mask;
  int32_t* accepted;
  int32_t* kept_offsets;
  int32_t* kept_entries;
  void* kept_ids;  // of the same width as `ids`, or null
};

struct ResolveReport {
  uint32_t tracks;
  uint32_t entries;
  bool converged;
};

}  // namespace go

namespace {

// Input that needs more than this is no ordinary event, and the CPU is faster on it.
constexpr int max_rounds = 256;
constexpr int max_track_length = 4096;
constexpr int max_probes = 1024;

constexpr int max_coarse_rounds = 16;
constexpr int lanes_per_track = 8;
using TrackTile = Tile<lanes_per_track>;

enum Flag : uint32_t { progress = 1, invalid = 2, too_long = 4, cancel = 8, undecided = 16 };

// A track with its rank. Candidates order from worst to best. Candidate{} stands for no track, and
// is worst of all.
struct Candidate {
  int32_t track;
  Rank rank;

  __device__ bool operator<(const Candidate& other) const {
    if (rank.length == 0 || other.rank.length == 0) return other.rank.length != 0;
    const int32_t share = rank.shared * other.rank.length;
    const int32_t other_share = other.rank.shared * rank.length;
    if (share != other_share) return share > other_share;
    if (rank.quality != other.rank.quality) return rank.quality < other.rank.quality;
    if (rank.id != other.rank.id) return rank.id < other.rank.id;
    return track < other.track;
  }
};

__device__ Candidate candidate(const ResolveArgs& args, int32_t track) {
  return {track, args.ranks[track]};
}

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

// Calls visit(track) with a tile of threads for each track in a list of this block.
template <class Visit>
__device__ void for_tracks(const int32_t* list, uint32_t size, Visit visit) {
  const uint32_t tiles = blockDim.x / lanes_per_track;
  for (uint32_t i = threadIdx.x / lanes_per_track; i < size; i += tiles) visit(list[i]);
}

// Calls visit(entry) for this lane's part of a track.
template <class Visit>
__device__ void for_entries(const ResolveArgs& args, int32_t track, Visit visit) {
  const uint32_t limit = args.offsets[track + 1];
  for (uint32_t entry = args.offsets[track] + threadIdx.x % lanes_per_track; entry < limit;
       entry += lanes_per_track) {
    visit(entry);
  }
}

// Calls visit(holders) for those of them that were contested.
template <class Visit>
__device__ void for_measurements(const ResolveArgs& args, int32_t track, Visit visit) {
  for_entries(args, track, [&](int32_t entry) {
    if (const int32_t measurement = args.measurement[entry]; measurement != none)
      visit(args.holders[measurement]);
  });
}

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
    } else if ((found < args.offsets[track] || found >= args.offsets[track + 1]) &&
               !args.contested[found]) {
      args.contested[found] = true;
    }
  });
  return flags;
}

// Counts this lane's contested entries, and hides the others from for_measurements().
__device__ int32_t keep_contested(const ResolveArgs& args, int32_t track) {
  int32_t kept = 0;
  for_entries(args, track, [&](int32_t entry) {
    args.contested[args.measurement[entry]] ? ++kept : args.measurement[entry] = none;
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

// Lists this block's tracks that are long enough and wanted(track), and returns their number.
template <class Wanted>
__device__ uint32_t list_tracks(const ResolveArgs& args, int32_t* list, Wanted wanted) {
  __shared__ uint32_t size;
  if (threadIdx.x == 0) size = 0;
  __syncthreads();
  for (const int64_t track : block_share(args.track_count).by_thread()) {
    if (args.ranks[track].length >= args.min_measurements && wanted(track))
      list[reserve(size)] = track;
  }
  __syncthreads();
  return size;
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
