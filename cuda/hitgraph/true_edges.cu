// The edges between a particle's consecutive hits. The rules are in gocore/hitgraph/truth.go.
#include "hitgraph/event_numbers.cuh"
#include "ops/sort.cuh"
#include "tracking/noise.cuh"

inline namespace go {

// Each hit's edges lead to a run of the ordered hits.
struct Successors {
  int32_t* ordered;
  int32_t* firsts;   // by hit
  int64_t* offsets;  // where each hit's edges begin
  int32_t hit_count;
};

struct OrderHitsArgs {
  GridLink grid;
  Integers particle_ids;
  Integers modules;  // may be null
  Integers batch;    // may be null
  const float* radius;
  NoiseRule noise;
  bool has_noise;
  Sortable sortable;  // Its values are hits.
  Successors successors;
};

struct TrueEdgeCount {
  uint64_t edges;
};

struct JoinHitsArgs {
  Successors successors;
  int64_t* edge_index;
  int64_t edge_count;
};

}  // namespace go

namespace {

constexpr int sorting_warps = 8;

enum HitKey { by_radius, by_event, by_particle };

}  // namespace

GRID_KERNEL(256, 2) order_hits(const __grid_constant__ OrderHitsArgs args) {
  Grid grid(args.grid);
  const Successors& out = args.successors;
  Sortable s = args.sortable;
  const auto hit_at = [&](int64_t i) { return int32_t(s.values[i]); };
  const auto particle_at = [&](int64_t i) { return at(args.particle_ids, hit_at(i)); };
  // The sort is stable, so the last key decides first.
  const auto sort_by = [&](auto key_of) {
    grid.sync();
    for (const int64_t i : each(s.count)) s.keys[i] = key_of(hit_at(i));
    s = sort<sorting_warps>(s, grid);
  };
  const auto particle_of = [&](int32_t hit) { return at(args.particle_ids, hit); };
  const auto same_particle = [&](int64_t i, int64_t j) {
    return particle_at(i) == particle_at(j) &&
           (!args.batch.data || at(args.batch, hit_at(i)) == at(args.batch, hit_at(j)));
  };

  uint32_t flags = !event_numbers_ascend(args.batch, s.count);
  for (const int64_t hit : each(s.count)) {
    s.values[hit] = hit;
    flags |= noise_flags(particle_of(hit)) | (isnan(args.radius[hit]) ? 1 : 0);
  }
  flags = grid.vote(flags);
  if ((flags & 1) || is_in_doubt(args.noise, flags)) return grid.report(Outcome::bad_input);
#pragma unroll 1  // Each copy of the sort would make the first call slower.
  for (int key = by_radius; key <= by_particle; ++key) {
    if (key == by_event && !args.batch.data) continue;
    sort_by([&](int32_t hit) -> uint64_t {
      if (key == by_radius) return ordered_bits(args.radius[hit]);
      return key == by_event ? at(args.batch, hit) : particle_of(hit);
    });
  }

  // A group is known by the rank of its first hit. Without modules, each hit is a group.
  int32_t* groups = out.firsts;
  for (const int64_t i : each(s.count)) groups[hit_at(i)] = i;
  if (args.modules.data) {
    sort_by([&](int32_t hit) { return at(args.modules, hit); });
    for (const int64_t i : each(s.count)) {
      const int64_t first = partition_point(
          i, [&](int64_t j) { return s.keys[j] != s.keys[i] || !same_particle(i, j); });
      if (first != i) groups[hit_at(i)] = groups[hit_at(first)];
    }
    sort_by([&](int32_t hit) { return pack(groups[hit], hit); });
  } else {
    for (const int64_t i : each(s.count)) s.keys[i] = pack(i, 0);
    grid.sync();
  }

  const auto end_of_group = [&](int64_t i) {
    return count_below(s.keys, s.count, pack(high_half(s.keys[i]) + 1, 0));
  };
  for (const int64_t i : each(s.count)) {
    const int64_t next = end_of_group(i);
    const bool goes_on = next < s.count && same_particle(i, next) &&
                         !(args.has_noise && is_noise(args.noise, particle_at(i)));
    const int32_t hit = out.ordered[i] = hit_at(i);
    out.firsts[hit] = next, out.offsets[hit] = goes_on ? end_of_group(next) - next : 0;
  }
  grid.sync();
  grid.report(TrueEdgeCount{grid.accumulate(out.offsets, s.count)});
}

KERNEL(256, 4) join_hits(const JoinHitsArgs args) {
  const Successors& from = args.successors;
  for (const int64_t edge : each(args.edge_count)) {
    const int64_t hit = count_below(from.offsets, from.hit_count, edge + 1) - 1;
    args.edge_index[edge] = hit;
    args.edge_index[args.edge_count + edge] =
        from.ordered[from.firsts[hit] + edge - from.offsets[hit]];
  }
}
