// What is asked of a graph algorithm's result next. The Go side is summaries.go and groups.go in
// gocore/graph.
#include "ops/rows.cuh"

inline namespace go {

struct ReachArgs {
  GridLink grid;
  const void* distances;
  Element type;  // int32, uint32, float32 or float64
  int32_t count;
  double* widened;  // or null
};

struct Reach {
  double farthest;
  int64_t reached;
};

struct SizesArgs {
  GridLink grid;
  const int32_t* labels;
  int32_t count;
  uint32_t* members;  // of each label, cleared by Go
  int64_t* sizes;
};

struct MembersArgs {
  GridLink grid;
  const int32_t* labels;
  int32_t count;
  int64_t label;
  int32_t* positions;
};

struct TraceArgs {
  const int32_t* predecessors;
  int32_t count;
  int32_t last;
  int32_t* path;  // room for `count`
  Mailbox* mailbox;
};

struct Length {
  int64_t value;
};

}  // namespace go

// Measures the distances that are finite. An integer with all bits set stands for infinity.
GRID_KERNEL(1024, 2) measure_reach(const ReachArgs args) {
  Grid grid(args.grid);
  Reach reach{};
  for (const int64_t i : each(args.count)) {
    const bool is_integer = args.type == Element::int32 || args.type == Element::uint32;
    const uint32_t integer = is_integer ? static_cast<const uint32_t*>(args.distances)[i] : 0;
    const double distance = !is_integer                ? weight_at(args.distances, args.type, i)
                            : integer == unsigned_none ? double{INFINITY}
                                                       : integer;
    if (args.widened) args.widened[i] = distance;
    if (distance < INFINITY) reach = {max(reach.farthest, distance), reach.reached + 1};
  }
  grid.report(grid.reduce(reach, [](Reach a, Reach b) {
    return Reach{max(a.farthest, b.farthest), a.reached + b.reached};
  }));
}

// Counts each label, and lists the counts that are not 0.
GRID_KERNEL(1024, 2) count_labels(const SizesArgs args) {
  Grid grid(args.grid);
  // One label may cover most vertices. A thread counts a run of it before it pays for an atomic.
  int32_t common = 0;
  uint32_t run = 0;
  bool valid = true;
  for (const int32_t vertex : each(args.count)) {
    const int32_t label = args.labels[vertex];
    if (uint32_t(label) >= uint32_t(args.count)) {
      valid = false;
    } else if (label == vertex) {
      atomicAdd(&args.members[label], 1);
    } else if (label == common) {
      ++run;
    } else {
      if (run) atomicAdd(&args.members[common], run);
      common = label, run = 1;
    }
  }
  if (run) atomicAdd(&args.members[common], run);
  if (grid.vote(!valid)) return grid.report(Outcome::bad_input);
  const auto is_used = [&](int64_t label) { return args.members[label] > 0; };
  grid.report(Length{int64_t(grid.scan(args.count, is_used, [&](int64_t label, uint64_t place) {
    if (is_used(label)) args.sizes[place] = args.members[label];
  }))});
}

GRID_KERNEL(1024, 2) list_members(const MembersArgs args) {
  Grid grid(args.grid);
  const auto is_member = [&](int64_t vertex) { return args.labels[vertex] == args.label; };
  grid.report(Length{int64_t(grid.scan(args.count, is_member, [&](int64_t vertex, uint64_t place) {
    if (is_member(vertex)) args.positions[place] = vertex;
  }))});
}

// One thread follows the predecessors back from a vertex, and reports how many it has listed.
KERNEL(32, 1) trace_path(const TraceArgs args) {
  if (thread_rank() != 0) return;
  int32_t length = 0;
  for (int32_t vertex = args.last; uint32_t(vertex) < uint32_t(args.count) && length < args.count;
       vertex = args.predecessors[vertex]) {
    args.path[length++] = vertex;
  }
  *reinterpret_cast<Length*>(args.mailbox->report) = {length};
}
