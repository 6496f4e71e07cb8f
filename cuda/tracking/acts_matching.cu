// Truth matching in one cooperative launch, by ACTS's counting. The CPU's form is in
// gocore/matching/acts.go and measurements.go.
//
// A track is a list of measurements, and each contribution to one of them is a vote for a particle.
// Measurement ids are mentioned by the hits' first measurements, then by their second ones, and
// then by the contributions. A measurement is known by its first mention.
#include "tracking/judged_tracks.cuh"

inline namespace go {

// The contributions to a measurement form a linked list, in no particular order.
struct alignas(8) Contribution {
  int32_t particle;  // its row
  int32_t next;
};

struct ActsTotals {
  MatchCounts counts;
  uint32_t unknown_tracks;
  uint32_t target_tracks;
  uint32_t fake_targets;
  uint32_t duplicated_targets;
};

struct ActsReport {
  ActsTotals totals;
  TableSizes sizes;
};

struct ActsMatchArgs {
  GridLink grid;
  JudgedTracks tracks;
  Census census;
  MatchRules rules;
  Integers first_ids;   // by hit. If they are null, a hit's measurement is its index.
  Integers second_ids;  // by hit, or null
  // By contribution. Unless the census counts contributions, each hit is the one contribution to
  // its first measurement.
  Integers contributed_ids;

  IdTable measurements;
  int32_t* first_contributions;  // by measurement
  Contribution* contributions;
  // Each entry has a ballot for each measurement of its hit. That holds the measurement's first
  // contribution, or none if it does not vote.
  int32_t* ballots;
};

}  // namespace go

namespace {

// The work on a track grows with the square of its votes, so the CPU is faster on more.
constexpr int max_votes = 2 * max_judged_hits;

__device__ int measurements_of_hit(const ActsMatchArgs& args) {
  return args.second_ids.data ? 2 : 1;
}

__device__ int32_t mentions_by_hits(const ActsMatchArgs& args) {
  return measurements_of_hit(args) * args.census.hit_count;
}

__device__ int32_t mentions(const ActsMatchArgs& args) {
  return mentions_by_hits(args) + args.census.contribution_count;
}

__device__ int64_t measurement_id(const ActsMatchArgs& args, int32_t mention) {
  const int32_t hits = args.census.hit_count;
  if (mention < hits) return args.first_ids.data ? at(args.first_ids, mention) : mention;
  if (mention < mentions_by_hits(args)) return at(args.second_ids, mention - hits);
  return at(args.contributed_ids, mention - mentions_by_hits(args));
}

// Lists the contributions to each measurement. Returns false if too many ids collide. It ends with
// a barrier.
__device__ bool link_contributions(const ActsMatchArgs& args, const ParticleTable& particles,
                                   Grid& grid) {
  const Census& census = args.census;
  const auto id_at = [&](int32_t mention) { return measurement_id(args, mention); };
  bool usual = true;
  for (const int32_t mention : each(mentions(args))) {
    args.first_contributions[mention] = none;
    const bool is_second = mention >= census.hit_count && mention < mentions_by_hits(args);
    if (!is_second || id_at(mention) != none) usual &= enter_id(args.measurements, mention, id_at);
  }
  if (grid.vote(!usual)) return false;

  const bool are_given = census.counts_contributions;
  for (const int32_t i : each(are_given ? census.contribution_count : census.hit_count)) {
    const int32_t particle = particles.row_of(are_given ? census.hit_count + i : i);
    if (particle == none) continue;
    const int32_t measurement =
        first_mention(args.measurements, are_given ? mentions_by_hits(args) + i : i);
    args.contributions[i] = {particle, atomicExch(&args.first_contributions[measurement], i)};
  }
  return grid.sync(), true;
}

// One track, on which a tile of threads works together.
class Poll {
 public:
  __device__ Poll(const ActsMatchArgs& args, int32_t track)
      : args_(args),
        first_entry_(args.tracks.offsets[track]),
        count_((args.tracks.offsets[track + 1] - first_entry_) * measurements_of_hit(args)),
        ballots_(args.ballots + int64_t{first_entry_} * measurements_of_hit(args)) {}

  // Fills the ballots, and returns the number of the track's measurements. That is none if they
  // have too many votes.
  __device__ int32_t fill_ballots() const {
    int32_t size = 0, votes = 0;
    for (const int32_t ballot : own_ballots()) {
      const int32_t measurement = measurement_at(ballot);
      const bool counts = measurement != none && !is_brought_by_other_hit(ballot, measurement);
      int32_t i = ballots_[ballot] = counts ? args_.first_contributions[measurement] : none;
      for (size += counts; i != none && votes <= max_votes; i = args_.contributions[i].next)
        ++votes;
    }
    const auto tile = this_tile<lanes_per_judged_track>();
    tile.sync();
    size = cg::reduce(tile, size, cg::plus<int32_t>());
    return cg::reduce(tile, votes, cg::plus<int32_t>()) > max_votes ? none : size;
  }

  struct Majority {
    int32_t particle, votes;
  };

  // ACTS reads a track from the outside in, and of equal particles it takes the first that it
  // meets. That is the one with the last ballot, and then with the earliest contribution.
  __device__ Majority majority() const {
    constexpr int ballot_bits = 16;
    uint64_t leading = 0;  // (votes, ballot, ~contribution)
    for (const int32_t ballot : own_ballots()) {
      for (int32_t i = ballots_[ballot]; i != none; i = args_.contributions[i].next) {
        const uint32_t votes = votes_for(args_.contributions[i].particle);
        leading = max(leading, pack(votes << ballot_bits | ballot, ~i));
      }
    }
    leading = cg::reduce(this_tile<lanes_per_judged_track>(), leading, Larger{});
    if (leading == 0) return {none, 0};
    return {args_.contributions[~low_half(leading)].particle,
            int32_t(high_half(leading) >> ballot_bits)};
  }

 private:
  __device__ Strided own_ballots() const {
    return {threadIdx.x % lanes_per_judged_track, count_, lanes_per_judged_track};
  }

  __device__ int32_t hit_at(int32_t ballot) const {
    return at(args_.tracks.entries, first_entry_ + ballot / measurements_of_hit(args_));
  }

  __device__ int32_t measurement_at(int32_t ballot) const {
    const int32_t which = ballot % measurements_of_hit(args_);
    return first_mention(args_.measurements, which * args_.census.hit_count + hit_at(ballot));
  }

  // A measurement that several hits share counts only for the first of them on the track.
  __device__ bool is_brought_by_other_hit(int32_t ballot, int32_t measurement) const {
    if (!args_.first_ids.data && !args_.second_ids.data) return false;
    int32_t first = 0;
    while (measurement_at(first) != measurement) ++first;
    return hit_at(first) != hit_at(ballot);
  }

  __device__ uint32_t votes_for(int32_t particle) const {
    uint32_t votes = 0;
    for (int32_t ballot = 0; ballot < count_; ++ballot) {
      for (int32_t i = ballots_[ballot]; i != none; i = args_.contributions[i].next)
        votes += args_.contributions[i].particle == particle;
    }
    return votes;
  }

  const ActsMatchArgs& args_;
  int32_t first_entry_;
  int32_t count_;  // of the ballots
  int32_t* ballots_;
};

__device__ bool is_known(const Census& census, const ParticleTable& particles, int32_t row) {
  return row != none &&
         (census.listing == ParticleListing::absent || particles[row].listed != none);
}

// Judges a track by its majority particle alone. Returns false if it has too many votes.
__device__ bool judge_track(const ActsMatchArgs& args, const ParticleTable& particles,
                            int32_t track) {
  const Poll poll(args, track);
  const int32_t size = poll.fill_ballots();
  if (size == none) return false;
  const auto [leader, votes] = poll.majority();
  if (threadIdx.x % lanes_per_judged_track != 0) return true;
  bool matched = false;
  if (size >= args.rules.min_hits && is_known(args.census, particles, leader)) {
    ParticleRow& particle = particles[leader];
    matched = judge_pair(args.rules, votes, size, particle.hits).matches;
    if (matched) {
      atomicAdd(&particle.tracks, 1);
    } else {
      particle.leads_fake = true;
    }
  }
  args.tracks.rows[track] = {track, size, leader, votes, matched};
  return true;
}

struct AddTotals {
  __device__ ActsTotals operator()(const ActsTotals& a, const ActsTotals& b) const {
    return {a.counts + b.counts, a.unknown_tracks + b.unknown_tracks,
            a.target_tracks + b.target_tracks, a.fake_targets + b.fake_targets,
            a.duplicated_targets + b.duplicated_targets};
  }
};

// Completes the particles' rows, and returns this thread's share of the totals.
__device__ ActsTotals tally(const ActsMatchArgs& args, const ParticleTable& particles) {
  ActsTotals totals{};
  MatchCounts& counts = totals.counts;
  for (const int64_t row : each(particles.size())) {
    ParticleRow& particle = particles.complete(row);
    counts.duplicates += max(particle.tracks - 1, 0);
    particle.is_target &= is_known(args.census, particles, row);
    if (!particle.is_target) continue;
    ++counts.targets, counts.reconstructed += particle.tracks > 0;
    totals.target_tracks += particle.tracks, totals.fake_targets += particle.leads_fake;
    totals.duplicated_targets += particle.tracks > 1;
  }
  for (const int64_t track : each(args.tracks.count)) {
    const TrackRow row = args.tracks.rows[track];
    counts.matched += row.matched;
    totals.unknown_tracks +=
        row.hits >= args.rules.min_hits && !is_known(args.census, particles, row.particle);
  }
  return totals;
}

}  // namespace

// Input that is bad or unusual is handed back, for the CPU to refuse or to count.
GRID_KERNEL(1024, 1) match_tracks_as_acts(const __grid_constant__ ActsMatchArgs args) {
  Grid grid(args.grid);
  clear_ids(args.measurements, mentions(args));
  ParticleTable particles(args.census);
  if (!particles.take(grid, tracks_are_usual(args.tracks, args.census.hit_count)) ||
      !link_contributions(args, particles, grid))
    return grid.report(Outcome::over_budget);

  bool usual = true;
  for (const int64_t i : each(int64_t{args.tracks.count} * lanes_per_judged_track))
    usual &= judge_track(args, particles, i / lanes_per_judged_track);
  if (grid.vote(!usual)) return grid.report(Outcome::over_budget);

  const ActsTotals totals = grid.reduce(tally(args, particles), AddTotals{});
  grid.report(ActsReport{totals, pack_track_rows(particles, args.tracks.rows, args.tracks.count,
                                                 args.rules.min_hits, grid)});
}
