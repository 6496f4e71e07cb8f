// Label propagation. The method is described in gocore/graph/propagation.go.
#include "ops/algorithm.cuh"
#include "ops/tally.cuh"

inline namespace go {

struct PropagationArgs {
  TallyMemory tally;
  int32_t* labels;
  uint64_t* best;  // the most votes that a label has at each vertex, and that label inverted
  int64_t most_rounds;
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
    int64_t rounds;
  } progress{};

  struct Vote {
    int32_t voter;
    uint32_t label, weight;
  };

  struct Everyone {
    __device__ int32_t operator()(int32_t voter) const { return voter; }
  };

  __device__ Tally<uint32_t> tally() const {
    return {args.tally, arcs.rows, arcs.rows.vertex_count};
  }

  __device__ void begin() {
    for (const int32_t vertex : each(arcs.rows.vertex_count))
      args.labels[vertex] = vertex, args.best[vertex] = 0;
    tally().plan(grid, Everyone{});
  }

  __device__ bool next() {
    if (grid.vote(grid.cancelled())) return false;
    if (progress.batch.limit == arcs.rows.vertex_count) {
      if (!adopt() || ++progress.rounds == args.most_rounds) return false;
      progress.batch.limit = 0;
    }
    tally().advance(grid, progress.batch, Everyone{});
    return true;
  }

  __device__ void step() const {
    arcs.for_arcs(
        tally().rows_of(progress.batch),
        [&](const Arc& arc) {
          return Vote{arc.source, uint32_t(args.labels[arc.target]), uint32_t(arc.weight())};
        },
        [&](const Vote& vote) {
          const uint32_t votes = tally().add(progress.batch, vote.voter, vote.label, vote.weight);
          raise_to(args.best[vote.voter], pack(votes, ~vote.label));
        });
  }

  // Ends a round, and says whether any label changed.
  __device__ bool adopt() const {
    bool has_changed = false;
    for (const int32_t vertex : each(arcs.rows.vertex_count)) {
      if (args.best[vertex] == 0) continue;
      const int32_t winner = ~low_half(args.best[vertex]);
      has_changed |= winner != args.labels[vertex];
      args.labels[vertex] = winner, args.best[vertex] = 0;
    }
    return grid.vote(has_changed);
  }
};

}  // namespace

GRAPH_KERNEL(1024, 1, propagate_labels, PropagationArgs, Propagation<Arcs>)
