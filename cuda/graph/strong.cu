// Strong components by spreading keys. The method is described in gocore/graph/strong.go.
#include "ops/algorithm.cuh"

inline namespace go {

// The highest keys among the vertices that reach a vertex, and among those that it reaches.
struct alignas(8) Keys {
  uint32_t upstream;
  uint32_t downstream;
};

struct StrongArgs {
  Keys* highest;  // as far as they have spread
  Keys* groups;   // what they were at the end of the last round
  uint32_t* labels;
};

struct StrongCount {
  int32_t count;  // or none, if the CPU will be faster
};

}  // namespace go

namespace {

// Paths and cycles of any length take tens of sweeps, since keys also jump.
constexpr uint32_t most_sweeps = 1024;

constexpr uint32_t mixer = 0x9E3779B1, unmixer = 0x0E8B2F51;
static_assert(mixer * unmixer == 1);

// A permutation of the 32-bit numbers that keeps 0 in its place. The other factor undoes it.
__device__ uint32_t mix(uint32_t value, uint32_t factor) {
  value *= factor;
  return (value ^ value >> 16) * factor;
}

template <class Arcs>
struct Spreading {
  const StrongArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    uint64_t checksum;  // of the keys, which only grow within a round
    uint32_t pivot, sweeps;
    bool has_groups;
  } progress{};

  struct Link {
    int32_t source, target;
    Keys at_source, at_target;
    bool is_within_group;
  };

  // The pivot has the highest key. It has the most arcs, so it is likely in the largest component.
  __device__ uint32_t key_of(uint32_t vertex) const { return ~mix(vertex ^ progress.pivot, mixer); }
  __device__ uint32_t vertex_of(uint32_t key) const { return mix(~key, unmixer) ^ progress.pivot; }

  __device__ Strided vertices() const { return each(arcs.rows.vertex_count); }

  __device__ bool is_open(int32_t vertex) const {
    return !progress.has_groups || args.groups[vertex].upstream != args.groups[vertex].downstream;
  }

  __device__ void begin() {
    uint64_t widest = 0;
    for (const int32_t vertex : vertices())
      widest = max(widest, pack(row_of(arcs.rows, vertex).size(), vertex));
    progress.pivot = low_half(grid.reduce(widest, Larger{}));
    for (const int32_t vertex : vertices()) args.highest[vertex] = {key_of(vertex), key_of(vertex)};
  }

  __device__ bool next() {
    if (grid.vote(grid.cancelled())) return false;
    if (++progress.sweeps > most_sweeps) return grid.report(StrongCount{none}), false;
    const uint64_t before = progress.checksum;
    progress.checksum = jump();
    if (progress.checksum != before || regroup()) return true;
    return label(), false;
  }

  __device__ void step() const {
    const auto look = [&](const Arc& arc) {
      const Keys *a = args.groups + arc.source, *b = args.groups + arc.target;
      return Link{
          arc.source, arc.target, args.highest[arc.source], args.highest[arc.target],
          !progress.has_groups || (a->upstream == b->upstream && a->downstream == b->downstream)};
    };
    arcs.for_rows([&](int32_t vertex) { return is_open(vertex); }, look,
                  [&](const Link& link) {
                    if (!link.is_within_group) return;
                    if (link.at_source.upstream > link.at_target.upstream)
                      atomicMax(&args.highest[link.target].upstream, link.at_source.upstream);
                    if (link.at_target.downstream > link.at_source.downstream)
                      atomicMax(&args.highest[link.source].downstream, link.at_target.downstream);
                  });
  }

  // What reaches the owner of a vertex's key reaches the vertex too. It returns the checksum.
  __device__ uint64_t jump() const {
    uint64_t sum = 0;
    for (const int32_t vertex : vertices()) {
      if (!is_open(vertex)) continue;
      const Keys own = args.highest[vertex];
      const Keys far = {args.highest[vertex_of(own.upstream)].upstream,
                        args.highest[vertex_of(own.downstream)].downstream};
      if (far.upstream != own.upstream || far.downstream != own.downstream)
        args.highest[vertex] = far;
      sum += uint64_t{far.upstream} + far.downstream;
    }
    return grid.reduce(sum, cg::plus<uint64_t>());
  }

  // Ends a round, and says whether any vertex is left for another.
  __device__ bool regroup() {
    uint64_t sum = 0;
    for (const int32_t vertex : vertices()) {
      if (!is_open(vertex)) continue;
      const Keys found = args.groups[vertex] = args.highest[vertex];
      if (found.upstream == found.downstream) continue;
      args.highest[vertex] = {key_of(vertex), key_of(vertex)};
      sum += 2 * uint64_t{key_of(vertex)};
    }
    progress.has_groups = true;
    progress.checksum = grid.reduce(sum, cg::plus<uint64_t>());
    return progress.checksum > 0;
  }

  // Each component's smallest position is gathered at the owner of its key.
  __device__ void label() const {
    const auto owner = [&](int32_t vertex) { return vertex_of(args.groups[vertex].upstream); };
    for (const int32_t vertex : vertices()) args.labels[vertex] = vertex;
    grid.sync();
    for (const uint32_t vertex : vertices()) {
      if (vertex < fresh(args.labels[owner(vertex)]))
        atomicMin(&args.labels[owner(vertex)], vertex);
    }
    grid.sync();
    int32_t count = 0;
    for (const uint32_t vertex : vertices()) {
      if (owner(vertex) == vertex) {
        ++count;
      } else {
        args.labels[vertex] = args.labels[owner(vertex)];
      }
    }
    grid.report(StrongCount{grid.reduce(count, cg::plus<int32_t>())});
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, strong_components, StrongArgs, Spreading<Arcs>)
