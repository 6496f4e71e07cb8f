// Truth matching in one cooperative launch, by trackgraph's own counting. The rules are described
// in gocore/matching/evaluate.go.
#include "core/grid.cuh"
#include "tracking/noise.cuh"

inline namespace go {

constexpr int32_t max_variables = 8;

// The tables are packed into one block: these rows, each variable's means, and the tracks' rows.
struct ParticleRow {
  int64_t id;
  int32_t first_hit;
  int32_t hits;
  int32_t tracks;
  int32_t is_target;
};

struct alignas(8) TrackRow {
  int32_t position;
  int32_t hits;
  int32_t particle;
  int32_t common_hits;
  int64_t matched;
};

struct MatchCounts {
  uint32_t targets;
  uint32_t reconstructed;
  uint32_t duplicates;
  uint32_t matched;
  double scored_weight;
  double total_weight;
};

struct MatchReport {
  MatchCounts counts;
  int32_t particles;
  int32_t tracks;
};

struct MatchArgs {
  GridLink grid;
  const int32_t* offsets;
  Integers entries;
  int32_t track_count;
  int32_t entry_count;

  Integers particle_ids;
  const uint8_t* target;  // or null
  Reals weight;           // may be null
  Reals variables[8];
  int32_t variable_count;
  const float* x;  // If these are not null, the hits' pseudorapidity is one more variable.
  const float* y;
  const float* z;
  NoiseRule noise;
  int32_t hit_count;

  double fraction;
  int32_t min_hits;
  int32_t min_particle_hits;
  bool matches_by_purity;       // alone, without completeness
  bool reconstructs_by_purity;  // at least
  bool reconstructs_by_completeness;

  int32_t* first_hits;  // a hash table of each particle's first hit
  uint64_t table_mask;
  uint32_t* slots;        // of each hit in that table
  int32_t* rows;          // of each first hit
  int32_t* owners;        // each hit's row, or none
  uint8_t* scored;        // by hit
  int32_t* entry_owners;  // the row of each entry's hit
  TrackRow* judged;       // every track
  void* tables;
};

}  // namespace go

namespace {

// The work on a track grows with the square of its length, so the CPU is faster on longer ones.
constexpr int max_track_length = 512;
constexpr int max_probes = 1024;
constexpr int lanes_per_track = 8;
constexpr int32_t repeated_hit = -2;

struct Tables {
  ParticleRow* particles;
  double* means;
  TrackRow* tracks;
  int32_t particle_count, variable_count;

  __device__ Tables(const MatchArgs& args, int32_t count)
      : particle_count(count), variable_count(args.variable_count + (args.x != nullptr)) {
    particles = static_cast<ParticleRow*>(args.tables);
    means = reinterpret_cast<double*>(particles + count);
    tracks = reinterpret_cast<TrackRow*>(means + int64_t{count} * variable_count);
  }

  __device__ double& mean(int variable, int32_t row) const {
    return means[int64_t{variable} * particle_count + row];
  }
};

__device__ double variable_at(const MatchArgs& args, int variable, int32_t hit) {
  if (variable < args.variable_count) return at(args.variables[variable], hit);
  const double x = args.x[hit], y = args.y[hit];
  return float(asinh(args.z[hit] / sqrt(x * x + y * y)));
}

__device__ bool check_input(const MatchArgs& args) {
  bool valid = args.offsets[0] == 0 && args.offsets[args.track_count] == args.entry_count;
  for (const int64_t track : each(args.track_count)) {
    valid &= uint64_t(int64_t{args.offsets[track + 1]} - args.offsets[track]) <= max_track_length;
  }
  for (const int64_t entry : each(args.entry_count))
    valid &= uint64_t(at(args.entries, entry)) < uint64_t(args.hit_count);
  for (const int64_t hit : each(args.weight.data ? args.hit_count : 0)) {
    valid &= at(args.weight, hit) >= 0 && at(args.weight, hit) <= 0x1.fffffep127;
  }
  return valid;
}

// Leaves the lowest hit of a particle in the particle's slot.
__device__ bool enter_hit(const MatchArgs& args, int32_t hit) {
  const int64_t id = at(args.particle_ids, hit);
  if (is_noise(args.noise, id)) return true;
  const uint64_t hash = scramble(id);
  for (int probe = 0; probe < max_probes; ++probe) {
    const uint32_t slot = (hash + probe * (hash >> 32 | 1)) & args.table_mask;
    int32_t found = args.first_hits[slot];
    if (found == none) found = atomicCAS(&args.first_hits[slot], none, hit);
    if (found != none && at(args.particle_ids, found) != id) continue;
    if (found > hit) atomicMin(&args.first_hits[slot], hit);
    return args.slots[hit] = slot, true;
  }
  return false;
}

__device__ int32_t first_hit_of(const MatchArgs& args, int32_t hit) {
  return is_noise(args.noise, at(args.particle_ids, hit)) ? none : args.first_hits[args.slots[hit]];
}

// Gives the particles rows in the order of their first hits. It ends with a barrier.
__device__ Tables list_particles(const MatchArgs& args, Grid& grid) {
  const auto is_first = [&](int32_t hit) { return first_hit_of(args, hit) == hit; };
  const Tables tables(args, grid.scan(args.hit_count, is_first, [&](int32_t hit, int32_t row) {
    if (!is_first(hit)) return;
    static_cast<ParticleRow*>(args.tables)[args.rows[hit] = row] = {at(args.particle_ids, hit), hit,
                                                                    0, 0, !args.target};
  }));
  for (const int64_t i : each(int64_t{tables.particle_count} * tables.variable_count))
    tables.means[i] = 0;
  return grid.sync(), tables;
}

// Counts a hit for its particle. A mean sums the departures from the first hit's value, so that a
// constant comes back exactly. Those of floats add up exactly in a double, in any order. It returns
// false for a double that varies, whose sum would depend on the threads.
__device__ bool count_hit(const MatchArgs& args, const Tables& tables, int32_t hit) {
  const int32_t first = first_hit_of(args, hit),
                row = args.owners[hit] = first == none ? none : args.rows[first];
  args.scored[hit] = false;
  if (row == none) return true;
  atomicAdd(&tables.particles[row].hits, 1);
  if (args.target && args.target[hit]) tables.particles[row].is_target = true;
  bool repeatable = true;
  for (int variable = 0; variable < tables.variable_count && hit != first; ++variable) {
    const double value = variable_at(args, variable, hit),
                 base = variable_at(args, variable, first);
    if (value != base) atomicAdd(&tables.mean(variable, row), value - base);
    repeatable &= !(fabs(value - base) > 0) || (float(value) == value && float(base) == base);
  }
  return repeatable;
}

// A tile of threads compares each of a track's entries with all the others.
__device__ void judge_track(const MatchArgs& args, const Tables& tables, int32_t track) {
  const auto tile = this_tile<lanes_per_track>();
  const int32_t first = args.offsets[track], limit = args.offsets[track + 1];
  const Strided own_entries{int64_t{first} + tile.thread_rank(), limit, lanes_per_track};
  int32_t size = 0;
  for (const int32_t entry : own_entries) {
    const int32_t hit = at(args.entries, entry);
    bool repeated = false;
    for (int32_t earlier = first; earlier < entry; ++earlier)
      repeated |= at(args.entries, earlier) == hit;
    args.entry_owners[entry] = repeated ? repeated_hit : args.owners[hit];
    size += !repeated;
  }
  tile.sync();
  size = cg::reduce(tile, size, cg::plus<int32_t>());

  const auto passes = [&](int32_t common, int32_t all) {
    return common > all / 2 && double(common) / all >= args.fraction;
  };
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
    ParticleRow& particle = tables.particles[row];
    if (common > size / 2 && common > particle.hits / 2)
      args.scored[at(args.entries, entry)] = true;
    if (earlier > 0 || size < args.min_hits) continue;
    leading = max(leading, pack(common, ~entry));
    const bool pure = passes(common, size), complete = passes(common, particle.hits);
    matched |= pure && (complete || args.matches_by_purity);
    if ((pure || !args.reconstructs_by_purity) && (complete || !args.reconstructs_by_completeness))
      atomicAdd(&particle.tracks, 1);
  }
  leading = cg::reduce(tile, leading, Larger{}), matched = tile.any(matched);
  if (tile.thread_rank() != 0) return;
  args.judged[track] = {track, size, leading ? args.entry_owners[~low_half(leading)] : none,
                        int32_t(high_half(leading)), matched};
}

struct AddCounts {
  __device__ MatchCounts operator()(const MatchCounts& a, const MatchCounts& b) const {
    return {
        a.targets + b.targets, a.reconstructed + b.reconstructed, a.duplicates + b.duplicates,
        a.matched + b.matched, a.scored_weight + b.scored_weight, a.total_weight + b.total_weight};
  }
};

// Completes the particles' rows, and returns this thread's share of the counts.
__device__ MatchCounts tally(const MatchArgs& args, const Tables& tables) {
  MatchCounts counts{};
  for (const int64_t row : each(tables.particle_count)) {
    ParticleRow& particle = tables.particles[row];
    for (int variable = 0; variable < tables.variable_count; ++variable) {
      tables.mean(variable, row) = variable_at(args, variable, particle.first_hit) +
                                   tables.mean(variable, row) / particle.hits;
    }
    if (particle.hits < args.min_particle_hits) particle.is_target = false;
    if (!particle.is_target) continue;
    ++counts.targets, counts.reconstructed += particle.tracks > 0,
        counts.duplicates += max(particle.tracks - 1, 0);
  }
  for (const int64_t track : each(args.track_count)) counts.matched += args.judged[track].matched;
  for (const int64_t hit : each(args.weight.data ? args.hit_count : 0)) {
    counts.total_weight += at(args.weight, hit);
    if (args.scored[hit]) counts.scored_weight += at(args.weight, hit);
  }
  return counts;
}

}  // namespace

// Input that is bad or unusual is handed back, for the CPU to refuse or to count.
GRID_KERNEL(1024, 1) match_tracks(const __grid_constant__ MatchArgs args) {
  static_assert(sizeof(args.variables) == max_variables * sizeof(Reals));
  Grid grid(args.grid);
  for (const int64_t slot : each(args.table_mask + 1)) args.first_hits[slot] = none;
  bool usual = check_input(args);
  grid.sync();
  uint32_t flags = 0;
  for (const int32_t hit : each(args.hit_count)) {
    usual &= enter_hit(args, hit);
    flags |= noise_flags(at(args.particle_ids, hit));
  }
  flags = grid.vote(flags | !usual);
  if ((flags & 1) || is_in_doubt(args.noise, flags)) return grid.report(Outcome::over_budget);

  const Tables tables = list_particles(args, grid);
  for (const int32_t hit : each(args.hit_count)) usual &= count_hit(args, tables, hit);
  if (grid.vote(!usual)) return grid.report(Outcome::over_budget);
  for (const int64_t i : each(int64_t{args.track_count} * lanes_per_track))
    judge_track(args, tables, i / lanes_per_track);
  grid.sync();

  const MatchCounts counts = grid.reduce(tally(args, tables), AddCounts{});
  const auto is_counted = [&](int64_t track) { return args.judged[track].hits >= args.min_hits; };
  const int32_t tracks = grid.scan(args.track_count, is_counted, [&](int64_t track, uint64_t row) {
    if (is_counted(track)) tables.tracks[row] = args.judged[track];
  });
  grid.report(MatchReport{counts, tables.particle_count, tracks});
}
