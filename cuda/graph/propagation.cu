// Label propagation. The method is described in gocore/graph/propagation.go.
#include "ops/algorithm.cuh"
#include "ops/tally.cuh"

inline namespace go {

// Multiplying by the first scrambles a label, and multiplying by the second undoes that.
constexpr int64_t label_scrambler = 2654435761;
constexpr int64_t label_unscrambler = 244002641;

// A round has this many turns, and one more for each `rounds_for_a_turn` rounds before it.
constexpr int32_t least_turns = 4;
constexpr int32_t rounds_for_a_turn = 16;

// Up to this round, the smallest label wins a tie. After it, a vertex's own label does.
constexpr int32_t last_merging_round = 4;

struct PropagationArgs {
  TallyMemory tally;
  int32_t* labels;
  uint64_t* best;  // the most votes that a label has at each vertex, and that label's tie-break
  int32_t most_rounds;
  bool synchronous;
};

struct PropagationReport {
  bool converged;
};

}  // namespace go

namespace {

template <class Arcs>
struct Propagation {
  const PropagationArgs& args;
  Arcs& arcs;
  Grid& grid;
  struct Progress {
    TallyBatch batch;
    int32_t round, turn;
    bool has_changed;  // in this round
  } progress{};

  struct Vote {
    int32_t voter;
    uint32_t label, weight;
  };

  __device__ Tally<uint32_t> tally() const {
    return {args.tally, arcs.rows, arcs.rows.vertex_count};
  }

  __device__ bool is_opening() const { return !args.synchronous && progress.round == 0; }

  __device__ bool smallest_wins() const {
    return args.synchronous || progress.round <= last_merging_round;
  }

  // In the opening round this takes the place of a label's votes, so that a low degree wins.
  __device__ uint32_t modesty(int32_t vertex) const { return ~row_of(arcs.rows, vertex).size(); }

  __device__ int32_t turns() const {
    return args.synchronous || is_opening() ? 1 : least_turns + progress.round / rounds_for_a_turn;
  }

  // The vertices that are not in this turn abstain.
  struct InTurn {
    uint32_t round, turn, turns;

    __device__ int32_t operator()(int32_t vertex) const {
      return (scramble(pack(round, vertex)) >> 32) * turns >> 32 == turn ? vertex : none;
    }
  };

  __device__ InTurn voters() const {
    return {uint32_t(progress.round), uint32_t(progress.turn), uint32_t(turns())};
  }

  // Of two labels with equal votes, the one with the higher value wins.
  __device__ uint32_t tie_break(uint32_t label, int32_t voter) const {
    return ~(smallest_wins() ? label : (label - args.labels[voter]) * uint32_t{label_scrambler});
  }

  __device__ int32_t label_of(uint32_t tie_break, int32_t voter) const {
    return smallest_wins() ? ~tie_break
                           : ~tie_break * uint32_t{label_unscrambler} + args.labels[voter];
  }

  __device__ void begin() {
    for (const int32_t vertex : each(arcs.rows.vertex_count))
      args.labels[vertex] = vertex,
      args.best[vertex] = args.synchronous ? 0 : pack(modesty(vertex), ~vertex);
    tally().plan(grid, voters());
  }

  __device__ bool next() {
    if (grid.vote(grid.cancelled())) return false;
    if (progress.batch.limit == arcs.rows.vertex_count) {
      progress.has_changed |= adopt();
      if (++progress.turn == turns() && !start_round()) return false;
      progress.batch.limit = 0;
      if (!args.synchronous) tally().plan(grid, voters()), grid.sync();
    }
    tally().advance(grid, progress.batch, voters());
    return true;
  }

  __device__ void step() const {
    arcs.for_arcs(
        tally().rows_of(progress.batch),
        [&](const Arc& arc) {
          const uint32_t weight = is_opening() ? modesty(arc.target) : uint32_t(arc.weight());
          return Vote{arc.source, uint32_t(args.labels[arc.target]), weight};
        },
        [&](const Vote& vote) {
          const uint32_t votes =
              is_opening() ? vote.weight
                           : tally().add(progress.batch, vote.voter, vote.label, vote.weight);
          raise_to(args.best[vote.voter], pack(votes, tie_break(vote.label, vote.voter)));
        });
  }

  // Ends a turn, and says whether any label changed.
  __device__ bool adopt() const {
    bool has_changed = false;
    for (const int32_t vertex : each(arcs.rows.vertex_count)) {
      if (args.best[vertex] == 0) continue;
      const int32_t winner = label_of(low_half(args.best[vertex]), vertex);
      has_changed |= winner != args.labels[vertex];
      args.labels[vertex] = winner, args.best[vertex] = 0;
    }
    return grid.vote(has_changed);
  }

  // Says whether another round follows.
  __device__ bool start_round() {
    const bool converged = !progress.has_changed;
    if (converged || ++progress.round == args.most_rounds)
      return grid.report(PropagationReport{converged}), false;
    progress.turn = 0, progress.has_changed = false;
    return true;
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, propagate_labels, PropagationArgs, Propagation<Arcs>)
