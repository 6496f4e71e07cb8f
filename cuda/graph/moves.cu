// Leiden's moving and refining. The method is described in gocore/internal/community/moves.go.
//
// A warp sums the votes of up to `tallied_arcs` arcs at a time in shared memory. That settles the
// choice of most vertices. A hub's row takes many such parts, whose sums meet in a Tally.
#include "ops/resident_arcs.cuh"
#include "ops/tally.cuh"

inline namespace go {

// The vertices are dealt into this many classes, which take turns.
constexpr int32_t move_classes = 32;

// A number for each vertex or label. In an undirected graph the two are the same array.
struct Strengths {
  uint64_t* leaving;
  uint64_t* entering;
};

struct MoveArgs {
  GridLink grid;
  Rows rows;
  TallyMemory tally;  // for each voter of each class
  Sweep sweep;
  Strengths strengths;
  const int32_t* bounds;  // the communities that are refined, or null
  int32_t* labels;
  Strengths totals;  // of each label, which start at 0
  uint64_t* best;    // the highest rank that each voter has seen, which starts at 0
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

// With 8 arcs for each lane the registers spill, and the kernel takes a third longer on an H200.
constexpr int moving_warps = 8, arcs_per_lane = 4, tallied_arcs = arcs_per_lane * warp_lanes;

__device__ bool is_directed(const MoveArgs& args) {
  return args.strengths.entering != args.strengths.leaving;
}

__device__ void add_strength(const MoveArgs& args, int32_t label, int32_t vertex, int64_t sign) {
  atomic_add(args.totals.leaving[label], sign * args.strengths.leaving[vertex]);
  if (is_directed(args))
    atomic_add(args.totals.entering[label], sign * args.strengths.entering[vertex]);
}

// One class in one sweep. A voter is a run of `move_classes` vertices, which has one in each class.
struct Turn {
  const MoveArgs& args;
  uint64_t salt;
  int32_t number;

  static constexpr uint32_t stays = unsigned_none;

  __device__ int32_t voters() const { return (args.rows.vertex_count - 1) / move_classes + 1; }

  __device__ int64_t member(int32_t voter) const {
    return int64_t{voter} * move_classes + (number + scramble(salt + voter)) % move_classes;
  }

  // The voter's vertex if that is to choose, and otherwise none.
  __device__ int32_t chooser(int32_t voter) const {
    const int64_t vertex = member(voter);
    return vertex < args.rows.vertex_count && args.is_pending[vertex] ? vertex : none;
  }

  __device__ uint32_t shuffled(uint32_t label) const { return label ^ salt >> 33; }

  // `total` is what enters the label. The caller reads it, so that several reads can overlap.
  __device__ uint64_t rank(int32_t vertex, int32_t label, uint64_t weight, uint64_t total) const {
    const bool is_own = label == args.labels[vertex];
    const uint64_t leaving = args.strengths.leaving[vertex];
    const uint64_t entering = args.strengths.entering[vertex];
    // A fused multiply-add would round differently from the CPU.
    double gain = weight - __dmul_rn(args.penalty * leaving, total - (is_own ? entering : 0));
    if (is_directed(args)) {
      gain -=
          __dmul_rn(args.penalty * entering, args.totals.leaving[label] - (is_own ? leaving : 0));
    }
    return pack(ordered_bits(float(gain)), is_own ? stays : shuffled(label));
  }

  __device__ uint64_t rank_without_arcs(int32_t vertex) const {
    const int32_t label = args.labels[vertex];
    const uint64_t own = rank(vertex, label, 0, args.totals.entering[label]);
    const bool is_free = (args.totals.leaving[vertex] | args.totals.entering[vertex]) == 0;
    return is_free ? max(own, rank(vertex, vertex, 0, 0)) : own;
  }

  // Carries a voter's choice out, and says whether it moved.
  __device__ bool apply(int32_t voter) const {
    const int64_t vertex = member(voter);
    if (vertex >= args.rows.vertex_count) return false;
    const uint32_t choice = low_half(args.best[voter]);
    const bool moves = args.is_pending[vertex] && choice != stays;
    args.best[voter] = 0, args.has_moved[vertex] = moves;
    if (args.is_pending[vertex] && (moves || !args.bounds)) args.is_pending[vertex] = false;
    if (!moves) return false;
    const int32_t label = shuffled(choice);
    add_strength(args, args.labels[vertex], vertex, -1);
    add_strength(args, label, vertex, 1);
    args.labels[vertex] = label;
    if (args.bounds) args.is_pending[label] = false;
    return true;
  }
};

// A warp's shared memory. Each lane's piece gets a hash table of its own among the slots.
//
// Sums and ranks are kept in halves. An atomic of 64 bits is a loop in shared memory, whose time
// grows with the square of the lanes that share its address.
struct Workspace {
  static constexpr int slots = tallied_arcs * 3 / 2;
  uint32_t labels[slots];
  uint32_t low[slots], high[slots];
  int32_t through[warp_lanes];  // the arcs of the pieces up to each lane's, and with it
  int32_t vertices[warp_lanes];
  int64_t shifts[warp_lanes];  // from an arc's number in the warp to its index
  uint32_t best_gain[warp_lanes], best_tie[warp_lanes];

  __device__ int owner_of(int32_t arc) const {
    int owner = 0;
    for (int step = warp_lanes / 2; step > 0; step /= 2) {
      if (through[owner + step - 1] <= arc) owner += step;
    }
    return owner;
  }

  // Adds a vote. It returns the slot if this is the label's first, and otherwise none.
  __device__ int add(int owner, uint32_t label, uint64_t weight) {
    const int first = (owner ? through[owner - 1] : 0) * 3 / 2, limit = through[owner] * 3 / 2;
    int slot = first + (uint64_t{label * 0x9E3779B1u} * uint32_t(limit - first) >> 32);
    uint32_t holder;
    while ((holder = atomicCAS(&labels[slot], unsigned_none, label)) != unsigned_none &&
           holder != label)
      slot = slot + 1 < limit ? slot + 1 : first;
    const uint32_t part = low_half(weight);
    const uint32_t rest = high_half(weight) + (atomicAdd(&low[slot], part) + part < part);
    if (rest) atomicAdd(&high[slot], rest);
    return holder == unsigned_none ? slot : none;
  }
};

// What a lane reads of its arcs. Each loop starts all its loads before it uses any.
struct Votes {
  int32_t owners[arcs_per_lane], labels[arcs_per_lane];
  double weights[arcs_per_lane];  // 0 for an arc that does not count

  __device__ Votes(const Turn& turn, const Workspace& space, int32_t count) {
    const MoveArgs& args = turn.args;
    const Rows& rows = args.rows;
    const auto number = [](int i) { return i * warp_lanes + int32_t(threadIdx.x % warp_lanes); };
    const auto arc = [&](int i) { return space.shifts[owners[i]] + min(number(i), count - 1); };
    int32_t targets[arcs_per_lane];
    each_arc([&](int i) { owners[i] = space.owner_of(min(number(i), count - 1)); });
    each_arc([&](int i) { targets[i] = rows.targets[arc(i)], weights[i] = 1; });
    if (rows.weight_type == Element::float64) {
      each_arc([&](int i) { weights[i] = static_cast<const double*>(rows.weights)[arc(i)]; });
    } else if (rows.weights) {
      const auto* stored = static_cast<const uint32_t*>(rows.weights);
      each_arc([&](int i) {
        const uint32_t bits = stored[arc(i)];
        weights[i] = rows.weight_type == Element::int32 ? double(bits) : __uint_as_float(bits);
      });
    }
    each_arc([&](int i) { labels[i] = args.labels[targets[i]]; });
    each_arc([&](int i) {
      if (number(i) >= count || targets[i] == space.vertices[owners[i]]) weights[i] = 0;
    });
    if (rows.mask)
      each_arc([&](int i) { weights[i] = has_bit(rows.mask, arc(i)) ? weights[i] : 0; });
    if (!args.bounds) return;
    each_arc([&](int i) {
      if (args.bounds[targets[i]] != args.bounds[space.vertices[owners[i]]]) weights[i] = 0;
    });
    each_arc([&](int i) {
      if (weights[i] != 0 && turn.chooser(labels[i] / move_classes) == labels[i]) weights[i] = 0;
    });
  }

  template <class Do>
  __device__ static void each_arc(Do act) {
#pragma unroll
    for (int i = 0; i < arcs_per_lane; ++i) act(i);
  }
};

// Each lane brings a piece, and together they have from 1 to `tallied_arcs` arcs. A lane gets the
// highest rank among its piece's labels. weigh(labels, their weights in the piece) may
// raise the weights that are not 0 before they are ranked.
template <class Weigh>
__device__ uint64_t rank_labels(const Turn& turn, Workspace& space, Piece piece, Weigh weigh) {
  const Warp warp = this_warp();
  const int32_t lane = warp.thread_rank(), through = cg::inclusive_scan(warp, piece.count);
  space.through[lane] = through, space.vertices[lane] = piece.vertex;
  space.shifts[lane] = piece.first - (through - piece.count);
  space.best_gain[lane] = space.best_tie[lane] = 0;
  warp.sync();
  const int32_t count = space.through[warp_lanes - 1];
  for (int slot = lane; slot < count * 3 / 2; slot += warp_lanes)
    space.labels[slot] = unsigned_none, space.low[slot] = space.high[slot] = 0;
  const Votes votes(turn, space, count);
  warp.sync();

  int slots[arcs_per_lane];
  Votes::each_arc([&](int i) {
    const uint64_t weight = rint(votes.weights[i] * turn.args.scale);
    slots[i] = weight ? space.add(votes.owners[i], votes.labels[i], weight) : none;
  });
  warp.sync();
  uint64_t sums[arcs_per_lane], ranks[arcs_per_lane];
  Votes::each_arc([&](int i) {
    sums[i] = slots[i] == none ? 0 : pack(space.high[slots[i]], space.low[slots[i]]);
  });
  weigh(votes.labels, sums);
  uint64_t totals[arcs_per_lane];
  Votes::each_arc(
      [&](int i) { totals[i] = sums[i] ? turn.args.totals.entering[votes.labels[i]] : 0; });
  Votes::each_arc([&](int i) {
    const int32_t owner = votes.owners[i];
    ranks[i] = sums[i] ? turn.rank(space.vertices[owner], votes.labels[i], sums[i], totals[i]) : 0;
    if (ranks[i]) atomicMax(&space.best_gain[owner], high_half(ranks[i]));
  });
  warp.sync();
  Votes::each_arc([&](int i) {
    if (ranks[i] && high_half(ranks[i]) == space.best_gain[votes.owners[i]])
      atomicMax(&space.best_tie[votes.owners[i]], low_half(ranks[i]));
  });
  warp.sync();
  return pack(space.best_gain[lane], space.best_tie[lane]);
}

// Lets the vertices choose whose rows fit a warp. A hub gets only its rank without arcs.
__device__ void choose_by_warps(const Turn& turn, Workspace& space) {
  const Warp warp = this_warp();
  const int64_t run = (turn.voters() - 1) / (thread_count() / warp_lanes) + 1;
  const int64_t first = (threadIdx.x / warp_lanes * gridDim.x + blockIdx.x) * run;
  const int64_t limit = min(first + run, int64_t{turn.voters()});
  for (int64_t base = first; base < limit; base += warp_lanes) {
    const int64_t voter = base + warp.thread_rank();
    const int32_t vertex = voter < limit ? turn.chooser(voter) : none;
    const Span row = vertex == none ? Span{} : row_of(turn.args.rows, vertex);
    uint64_t best = vertex == none ? 0 : turn.rank_without_arcs(vertex);
    for (int32_t left = row.size() <= tallied_arcs ? row.size() : 0; warp.any(left > 0);) {
      const int32_t taken = cg::inclusive_scan(warp, left) <= tallied_arcs ? left : 0;
      best = max(best,
                 rank_labels(turn, space, {row.first, vertex, taken}, [](const auto&, auto&) {}));
      left -= taken;
    }
    if (vertex != none) atomic_max(turn.args.best[voter], best);
  }
}

__device__ void choose_for_hubs(const Turn& turn, Workspace& space, const Tally<uint64_t>& tally,
                                const TallyBatch& batch) {
  constexpr int parts = piece_arcs / tallied_arcs;
  const bool leads = threadIdx.x % warp_lanes == 0;
  const Listed list = tally.rows_of(batch);
  // The warps that had no short rows come first.
  for (int64_t i = (thread_count() - 1 - thread_rank()) / warp_lanes;
       i < int64_t{list.size} * parts; i += thread_count() / warp_lanes) {
    const Piece piece = list.pieces[i / parts];
    const int32_t skipped = i % parts * tallied_arcs, voter = piece.vertex / move_classes;
    const int32_t count = min(piece.count - skipped, tallied_arcs);
    if (count <= 0 || !turn.args.is_pending[piece.vertex]) continue;
    const uint64_t best =
        rank_labels(turn, space, {piece.first + skipped, piece.vertex, leads ? count : 0},
                    [&](const auto& labels, auto& weights) {
                      tally.add_each(batch, turn.number * turn.voters() + voter, labels, weights);
                    });
    if (leads) raise_to(turn.args.best[voter], best);
  }
}

// Gives every class its turn, and returns how many vertices this thread moved. A barrier must come
// before it.
__device__ int32_t take_turns(const MoveArgs& args, uint64_t salt, bool has_hubs, Grid& grid,
                              TallyBatch& batch) {
  __shared__ Workspace spaces[moving_warps];
  Workspace& space = spaces[threadIdx.x / warp_lanes];
  const int32_t voters = Turn{args}.voters();
  // The tables of all classes are laid out at once. A hub may stop being pending before its turn,
  // but none begins to be.
  const auto hub_at = [&](int32_t place) {
    const int32_t vertex = Turn{args, salt, place / voters}.chooser(place % voters);
    return vertex != none && row_of(args.rows, vertex).size() > tallied_arcs ? vertex : none;
  };
  if (has_hubs) {
    Tally<uint64_t>{args.tally, args.rows, move_classes * voters}.plan(grid, hub_at);
    batch.limit = 0;
    grid.sync();
  }
  int32_t moves = 0;
  for (Turn turn{args, salt, 0}; turn.number < move_classes; ++turn.number) {
    const Tally<uint64_t> tally{args.tally, args.rows, (turn.number + 1) * voters};
    for (bool is_first = true; is_first || (has_hubs && batch.limit < tally.voters);) {
      // Either one is the barrier after the moves of the turn before.
      has_hubs ? tally.advance(grid, batch, hub_at) : grid.sync();
      if (is_first) choose_by_warps(turn, space), is_first = false;
      if (has_hubs) choose_for_hubs(turn, space, tally, batch);
      grid.sync();
    }
    for (const int32_t voter : each(voters)) moves += turn.apply(voter);
  }
  return moves;
}

}  // namespace

static_assert(moving_warps * warp_lanes == 256);
GRID_KERNEL(256, 4) move_vertices(const __grid_constant__ MoveArgs args) {
  Grid grid(args.grid);
  ResidentArcs arcs(args.rows, args.rows, args.sweep, grid);
  bool has_hubs = false;
  for (const int32_t vertex : each(args.rows.vertex_count)) {
    if (args.starts_alone) args.labels[vertex] = vertex;
    add_strength(args, args.labels[vertex], vertex, 1);
    args.is_pending[vertex] = true;
    has_hubs |= row_of(args.rows, vertex).size() > tallied_arcs;
  }
  has_hubs = grid.vote(has_hubs);
  TallyBatch batch{};
  for (int32_t sweep = 0; sweep < args.most_sweeps; ++sweep) {
    const int32_t moves = take_turns(args, scramble(args.seed + sweep), has_hubs, grid, batch);
    if (grid.vote(grid.cancelled())) return;
    if (grid.reduce(moves, cg::plus<int32_t>()) <= args.few_moves) return;
    if (args.bounds) continue;
    const auto woken = [&](const Arc& arc) {
      return args.labels[arc.source] != args.labels[arc.target] ? arc.target : none;
    };
    arcs.for_rows([&](int32_t vertex) { return args.has_moved[vertex]; }, woken,
                  [&](int32_t vertex) {
                    if (vertex != none) args.is_pending[vertex] = true;
                  });
    grid.sync();
  }
}
