// Track candidates as ambiguity resolution ranks them and goes through them.
#pragma once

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

}  // namespace
