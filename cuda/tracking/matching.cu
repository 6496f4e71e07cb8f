// Truth matching in one cooperative launch, by trackgraph's or acorn's counting. The rules are
// described in gocore/matching/options.go.
#include "tracking/judged_tracks.cuh"

inline namespace go {

struct MatchTotals {
  MatchCounts counts;
  double scored_weight;
  double total_weight;
};

struct MatchReport {
  MatchTotals totals;
  TableSizes sizes;
};

// The hits of one particle that are on no track.
struct alignas(8) Leftovers {
  int32_t count;
  uint32_t first_hit;
};

struct MatchArgs {
  GridLink grid;
  JudgedTracks tracks;
  Census census;
  MatchRules rules;
  Reals weight;           // may be null
  uint8_t* scored;        // by hit
  int32_t* entry_owners;  // the row of each entry's hit

  // These are null unless the counting is acorn's.
  uint32_t* first_entries;  // by hit: the first entry of any track that lists it
  Leftovers* leftovers;     // by the rows of the particles that own hits
};

}  // namespace go

namespace {

constexpr int32_t repeated_hit = -2;

// Clears this thread's share of the scratch. Returns false if it sees a bad weight.
__device__ bool prepare_hits(const MatchArgs& args) {
  bool valid = true;
  for (const int64_t hit : each(args.census.hit_count)) {
    args.scored[hit] = false;
    if (args.weight.data)
      valid &= at(args.weight, hit) >= 0 && at(args.weight, hit) <= 0x1.fffffep127;
    if (args.first_entries)
      args.first_entries[hit] = unsigned_none, args.leftovers[hit] = {0, unsigned_none};
  }
  return valid;
}

// Whether an entry's hit has been listed before: by the same track, or for acorn by any track.
__device__ bool is_repeated(const MatchArgs& args, int32_t first_of_track, int32_t entry) {
  const int32_t hit = at(args.tracks.entries, entry);
  if (args.first_entries) return args.first_entries[hit] != uint32_t(entry);
  bool repeated = false;
  for (int32_t earlier = first_of_track; earlier < entry; ++earlier)
    repeated |= at(args.tracks.entries, earlier) == hit;
  return repeated;
}

// Credits a particle with a track that reconstructs it, and returns whether the track matches it.
__device__ bool credit(const MatchArgs& args, ParticleRow& particle, int32_t common, int32_t size) {
  const PairVerdict verdict = judge_pair(args.rules, common, size, particle.hits);
  if (verdict.reconstructs) atomicAdd(&particle.tracks, 1);
  return verdict.matches;
}

// A tile of threads compares each of a track's entries with all the others.
__device__ void judge_track(const MatchArgs& args, const ParticleTable& particles, int32_t track) {
  const auto tile = this_tile<lanes_per_judged_track>();
  const int32_t first = args.tracks.offsets[track], limit = args.tracks.offsets[track + 1];
  const Strided own_entries{int64_t{first} + tile.thread_rank(), limit, lanes_per_judged_track};
  int32_t size = 0;
  for (const int32_t entry : own_entries) {
    const bool repeated = is_repeated(args, first, entry);
    args.entry_owners[entry] =
        repeated ? repeated_hit : args.census.owners[at(args.tracks.entries, entry)];
    size += !repeated;
  }
  tile.sync();
  size = cg::reduce(tile, size, cg::plus<int32_t>());

  uint64_t leading = 0;  // (common hits, ~the particle's first entry)
  bool matched = false;
  for (const int32_t entry : own_entries) {
    const int32_t row = args.entry_owners[entry];
    if (row < 0) continue;
    int32_t common = 0, earlier = 0;
    for (int32_t other = first; other < limit; ++other) {
      common += args.entry_owners[other] == row;
      earlier += args.entry_owners[other] == row && other < entry;
    }
    if (common > size / 2 && common > particles[row].hits / 2)
      args.scored[at(args.tracks.entries, entry)] = true;
    if (earlier > 0 || size < args.rules.min_hits) continue;
    leading = max(leading, pack(common, ~entry));
    matched |= credit(args, particles[row], common, size);
  }
  leading = cg::reduce(tile, leading, Larger{}), matched = tile.any(matched);
  if (tile.thread_rank() != 0) return;
  args.tracks.rows[track] = {track, size, leading ? args.entry_owners[~low_half(leading)] : none,
                             int32_t(high_half(leading)), matched};
}

// acorn makes one more track of the hits that are on no track. It is long, so the whole grid works
// on it. Every hit has a particle here, because noise is one.
__device__ void judge_leftovers(const MatchArgs& args, const ParticleTable& particles, Grid& grid) {
  const int32_t* owners = args.census.owners;
  int32_t size = 0;
  for (const int32_t hit : each(args.census.hit_count)) {
    if (args.first_entries[hit] != unsigned_none) continue;
    Leftovers& left = args.leftovers[owners[hit]];
    atomicAdd(&left.count, 1), atomicMin(&left.first_hit, hit), ++size;
  }
  size = grid.reduce(size, cg::plus<int32_t>());

  uint64_t leading = 0;  // (common hits, ~the particle's first hit that is left over)
  bool matched = false;
  for (const int64_t row : each(min(particles.size(), args.census.hit_count))) {
    const Leftovers left = args.leftovers[row];
    if (left.count == 0 || size < args.rules.min_hits) continue;
    leading = max(leading, pack(left.count, ~left.first_hit));
    matched |= credit(args, particles[row], left.count, size);
  }
  leading = grid.reduce(leading, Larger{}), matched = grid.vote(matched);
  if (thread_rank() != 0) return;
  args.tracks.rows[args.tracks.count] = {none, size, leading ? owners[~low_half(leading)] : none,
                                         int32_t(high_half(leading)), matched};
}

struct AddTotals {
  __device__ MatchTotals operator()(const MatchTotals& a, const MatchTotals& b) const {
    return {a.counts + b.counts, a.scored_weight + b.scored_weight,
            a.total_weight + b.total_weight};
  }
};

// Completes the particles' rows, and returns this thread's share of the totals.
__device__ MatchTotals tally(const MatchArgs& args, const ParticleTable& particles,
                             int64_t tracks) {
  MatchTotals totals{};
  MatchCounts& counts = totals.counts;
  for (const int64_t row : each(particles.size())) {
    const ParticleRow& particle = particles.complete(row);
    if (!particle.is_target) continue;
    ++counts.targets, counts.reconstructed += particle.tracks > 0;
    counts.duplicates += max(particle.tracks - 1, 0);
  }
  for (const int64_t track : each(tracks)) counts.matched += args.tracks.rows[track].matched;
  for (const int64_t hit : each(args.weight.data ? args.census.hit_count : 0)) {
    totals.total_weight += at(args.weight, hit);
    if (args.scored[hit]) totals.scored_weight += at(args.weight, hit);
  }
  return totals;
}

}  // namespace

// Input that is bad or unusual is handed back, for the CPU to refuse or to count.
GRID_KERNEL(1024, 1) match_tracks(const __grid_constant__ MatchArgs args) {
  Grid grid(args.grid);
  ParticleTable particles(args.census);
  if (!particles.take(grid,
                      prepare_hits(args) && tracks_are_usual(args.tracks, args.census.hit_count)))
    return grid.report(Outcome::over_budget);

  int64_t tracks = args.tracks.count;
  if (args.first_entries) {
    for (const int32_t entry : each(args.tracks.entry_count))
      atomicMin(&args.first_entries[at(args.tracks.entries, entry)], entry);
    grid.sync();
    judge_leftovers(args, particles, grid), ++tracks;
  }
  for (const int64_t i : each(int64_t{args.tracks.count} * lanes_per_judged_track))
    judge_track(args, particles, i / lanes_per_judged_track);
  grid.sync();

  const MatchTotals totals = grid.reduce(tally(args, particles, tracks), AddTotals{});
  grid.report(MatchReport{
      totals, pack_track_rows(particles, args.tracks.rows, tracks, args.rules.min_hits, grid)});
}
