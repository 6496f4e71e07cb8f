// The tracks that are compared with the truth, and the rules by which they match a particle.
#pragma once

#include "tracking/census.cuh"

inline namespace go {

struct alignas(8) TrackRow {
  int32_t index;
  int32_t hits;
  int32_t particle;
  int32_t common_hits;
  int64_t matched;
};

struct JudgedTracks {
  const int32_t* offsets;
  Integers entries;
  int32_t count;
  int32_t entry_count;
  TrackRow* rows;  // for every track, however short
};

struct MatchRules {
  double fraction;
  int32_t min_hits;
  bool needs_majority;          // whether a ratio must also be above one half
  bool matches_by_purity;       // alone, without completeness
  bool reconstructs_by_purity;  // at least
  bool reconstructs_by_completeness;
};

// The counts that every way of counting has.
struct MatchCounts {
  uint32_t targets;
  uint32_t reconstructed;
  uint32_t duplicates;
  uint32_t matched;
};

struct TableSizes {
  int32_t particles;
  int32_t tracks;
};

}  // namespace go

// The work on a track grows with the square of its length, so the CPU is faster on longer ones.
constexpr int max_judged_hits = 512;
constexpr int lanes_per_judged_track = 8;

// Checks this thread's share of the tracks. Returns false if one is bad or too long.
__device__ inline bool tracks_are_usual(const JudgedTracks& tracks, int32_t hit_count) {
  const int32_t* offsets = tracks.offsets;
  bool usual = offsets[0] == 0 && offsets[tracks.count] == tracks.entry_count;
  for (const int64_t track : each(tracks.count))
    usual &= uint64_t(int64_t{offsets[track + 1]} - offsets[track]) <= max_judged_hits;
  for (const int64_t entry : each(tracks.entry_count))
    usual &= uint64_t(at(tracks.entries, entry)) < uint64_t(hit_count);
  return usual;
}

struct PairVerdict {
  bool matches, reconstructs;
};

// Says whether a track and a particle with these numbers of hits match.
__device__ inline PairVerdict judge_pair(const MatchRules& rules, int32_t common, int32_t of_track,
                                         int32_t of_particle) {
  const auto passes = [&](int32_t all) {
    return (common > all / 2 || !rules.needs_majority) && double(common) / all >= rules.fraction;
  };
  const bool pure = passes(of_track), complete = passes(of_particle);
  return {
      pure && (complete || rules.matches_by_purity),
      (pure || !rules.reconstructs_by_purity) && (complete || !rules.reconstructs_by_completeness)};
}

__device__ inline MatchCounts operator+(const MatchCounts& a, const MatchCounts& b) {
  return {a.targets + b.targets, a.reconstructed + b.reconstructed, a.duplicates + b.duplicates,
          a.matched + b.matched};
}

// Copies the rows of the tracks that are long enough to the end of the tables.
__device__ inline TableSizes pack_track_rows(const ParticleTable& particles, const TrackRow* rows,
                                             int64_t count, int32_t min_hits, Grid& grid) {
  const auto is_counted = [&](int64_t track) { return rows[track].hits >= min_hits; };
  const int32_t counted = grid.scan(count, is_counted, [&](int64_t track, uint64_t row) {
    if (is_counted(track)) static_cast<TrackRow*>(particles.end())[row] = rows[track];
  });
  return {particles.size(), counted};
}
