// Leiden's moving and refining. The method is described in gocore/internal/community/moves.go.
#include "ops/resident_arcs.cuh"
#include "ops/tally.cuh"

inline namespace go {

// The vertices are dealt into this many classes, which take turns.
constexpr int32_t move_classes = 32;

struct MoveArgs {
  GridLink grid;
  Rows rows;
  TallyMemory tally;
  Sweep sweep;
  const uint64_t* strengths;
  const int32_t* bounds;  // the communities that are refined, or null
  int32_t* labels;
  uint64_t* totals;  // the strength of each label, which starts at 0
  uint64_t* best;    // the highest rank that each voter has seen
  bool* is_pending;
  bool* has_moved;
  double scale;
  double penalty;
  uint64_t seed;
  int32_t most_sweeps;
  int32_t few_moves;
  bool starts_alone;
};

}  // namespace go

namespace {

// One class in one sweep. A voter is a run of `move_classes` vertices, which has one in each class.
struct Turn {
  const MoveArgs& args;
  uint64_t salt;
  int32_t number;

  static constexpr uint32_t stays = unsigned_none;

  struct Vote {
    int32_t vertex, label;
    uint64_t weight;
  };

  __device__ int64_t member(int32_t voter) const {
    return int64_t{voter} * move_classes + (number + scramble(salt + voter)) % move_classes;
  }

  __device__ int32_t operator()(int32_t voter) const {
    const int64_t vertex = member(voter);
    return vertex < args.rows.vertex_count && args.is_pending[vertex] ? vertex : none;
  }

  __device__ uint32_t shuffled(uint32_t label) const { return label ^ salt >> 33; }

  __device__ uint64_t rank(int32_t vertex, int32_t label, uint64_t weight) const {
    const bool is_own = label == args.labels[vertex];
    const uint64_t strength = args.strengths[vertex];
    const uint64_t others = args.totals[label] - (is_own ? strength : 0);
    // A fused multiply-add would round differently from the CPU.
    const double gain = weight - __dmul_rn(args.penalty * strength, others);
    return pack(ordered_bits(float(gain)), is_own ? stays : shuffled(label));
  }

  __device__ uint64_t rank_without_arcs(int32_t vertex) const {
    const uint64_t own = rank(vertex, args.labels[vertex], 0);
    return args.totals[vertex] == 0 ? max(own, rank(vertex, vertex, 0)) : own;
  }

  __device__ Vote vote(const Arc& arc) const {
    const int32_t label = args.labels[arc.target];
    const bool counts =
        arc.source != arc.target &&
        (!args.bounds || (args.bounds[arc.source] == args.bounds[arc.target] &&
                          !(member(label / move_classes) == label && args.is_pending[label])));
    return {arc.source, label, counts ? uint64_t(rint(arc.weight() * args.scale)) : 0};
  }

  // Carries a voter's choice out, and says whether it moved.
  __device__ bool apply(int32_t voter) const {
    const int64_t vertex = member(voter);
    if (vertex >= args.rows.vertex_count) return false;
    const bool moves = args.is_pending[vertex] && low_half(args.best[voter]) != stays;
    args.has_moved[vertex] = moves;
    if (args.is_pending[vertex] && (moves || !args.bounds)) args.is_pending[vertex] = false;
    if (!moves) return false;
    const int32_t label = shuffled(low_half(args.best[voter]));
    atomic_add(args.totals[args.labels[vertex]], -args.strengths[vertex]);
    atomic_add(args.totals[label], args.strengths[vertex]);
    args.labels[vertex] = label;
    if (args.bounds) args.is_pending[label] = false;
    return true;
  }
};

// It returns how many vertices this thread moved.
__device__ int32_t take_turn(const Turn& turn, const ResidentArcs& arcs, Grid& grid,
                             TallyBatch& batch) {
  const MoveArgs& args = turn.args;
  const Tally<uint64_t> tally{args.tally, args.rows,
                              (args.rows.vertex_count - 1) / move_classes + 1};
  grid.sync();
  for (const int32_t voter : each(tally.voters)) {
    if (const int32_t vertex = turn(voter); vertex != none)
      args.best[voter] = turn.rank_without_arcs(vertex);
  }
  tally.plan(grid, turn);
  for (batch.limit = 0, grid.sync(); batch.limit < tally.voters; grid.sync()) {
    tally.advance(grid, batch, turn);
    arcs.for_arcs(
        tally.rows_of(batch), [&](const Arc& arc) { return turn.vote(arc); },
        [&](const Turn::Vote& vote) {
          if (vote.weight == 0) return;
          const int32_t voter = vote.vertex / move_classes;
          const uint64_t weight = tally.add(batch, voter, vote.label, vote.weight);
          raise_to(args.best[voter], turn.rank(vote.vertex, vote.label, weight));
        });
  }
  int32_t moves = 0;
  for (const int32_t voter : each(tally.voters)) moves += turn.apply(voter);
  return moves;
}

}  // namespace

GRID_KERNEL(1024, 1) move_vertices(const __grid_constant__ MoveArgs args) {
  Grid grid(args.grid);
  ResidentArcs arcs(args.rows, args.rows, args.sweep, grid);
  for (const int32_t vertex : each(args.rows.vertex_count)) {
    if (args.starts_alone) args.labels[vertex] = vertex;
    atomic_add(args.totals[args.labels[vertex]], args.strengths[vertex]);
    args.is_pending[vertex] = true;
  }
  TallyBatch batch{};
  for (int32_t sweep = 0; sweep < args.most_sweeps; ++sweep) {
    int32_t moves = 0;
    for (int32_t number = 0; number < move_classes; ++number)
      moves += take_turn({args, scramble(args.seed + sweep), number}, arcs, grid, batch);
    if (grid.vote(grid.cancelled())) return;
    if (grid.reduce(moves, cg::plus<int32_t>()) <= args.few_moves) return;
    if (args.bounds) continue;
    arcs.for_rows([&](int32_t vertex) { return args.has_moved[vertex]; }, Itself{},
                  [&](const Arc& arc) {
                    if (args.labels[arc.source] != args.labels[arc.target])
                      args.is_pending[arc.target] = true;
                  });
  }
}
