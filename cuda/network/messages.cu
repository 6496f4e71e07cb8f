// Combines the rows of each hit's edges, without atomics and in the order of the edges.
//
// The edges are sorted once into groups. Group 2 h has those that arrive at hit h, and group
// 2 h + 1 those that leave it. A thread then walks one group for eight columns. So that a hub does
// not hold everything up, the sorted list is also cut into runs of equal length. A run that lies
// wholly within one group is summarised beforehand, and the walk takes it in one step.
#include "network/matrix.cuh"
#include "ops/sort.cuh"

inline namespace go {

constexpr int32_t message_run_length = 512;

enum class Aggregation : int32_t { sum, mean, max, min, std };

struct EdgeGroups {
  int64_t* starts;  // where each group begins in `edges`, and where the last one ends
  int32_t* edges;
  bool* run_is_in_one_group;
  int64_t count;
  int64_t runs;  // without a shorter one at the end
};

struct GroupEdgesArgs {
  GridLink grid;
  const int32_t* sources;
  const int32_t* targets;
  Sortable sortable;  // with two keys for each edge
  EdgeGroups groups;
};

// Eight columns of one run.
struct alignas(16) RunSummary {
  float sum[8];
  float squares[8];  // of the distances from the mean
  float least[8];
  float most[8];
};

struct MessageArgs {
  EdgeGroups groups;
  NetworkMatrix input;
  NetworkMatrix output;  // with a row for each group, which has one padded row for each kind
  RunSummary* summaries;
  Aggregation kinds[8];
  int32_t kind_count;
  Mailbox* mailbox;
};

}  // namespace go

namespace {

using namespace network;

constexpr int sorting_warps = 8;

template <bool half, bool only_sums>
class Summariser {
 public:
  __device__ Summariser(const MessageArgs& args, int vector) : args_(args), vector_(vector) {
    for (int c = 0; c < 8; ++c) summary.least[c] = FLT_MAX, summary.most[c] = -FLT_MAX;
  }

  // Takes in the sorted edges from first up to limit. Four rows are read at once, to overlap them.
  __device__ void add_edges(int64_t first, int64_t limit) {
    const int32_t* edges = args_.groups.edges + first;
    for (int count = limit - first; count > 0; count -= 4, edges += 4) {
      Stored<half> rows[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        rows[i] = row_of<half>(args_.input, edges[min(i, count - 1)])[vector_];
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (i < count) add_row(widen(rows[i]));
      }
    }
  }

  __device__ void add_run(const RunSummary& run) {
    constexpr float length = message_run_length;
    const float before = count_, share = length / (count_ += length);
    for (int c = 0; c < 8; ++c) {
      summary.sum[c] += run.sum[c];
      if (only_sums) continue;
      const float distance = run.sum[c] / length - mean_[c];
      mean_[c] += distance * share;
      summary.squares[c] += run.squares[c] + distance * distance * before * share;
      summary.least[c] = fminf(summary.least[c], run.least[c]);
      summary.most[c] = fmaxf(summary.most[c], run.most[c]);
    }
  }

  __device__ Floats result(Aggregation kind) const {
    Floats result = {};
    if (count_ == 0) return result;
    const float share = 1 / count_;
    for (int c = 0; c < 8; ++c) {
      float& value = result.value[c];
      if (only_sums || kind == Aggregation::sum || kind == Aggregation::mean) {
        value = kind == Aggregation::sum ? summary.sum[c] : summary.sum[c] * share;
      } else if (kind == Aggregation::std) {
        const float variance = summary.squares[c] * share;
        value = variance <= 1e-5f ? 0 : variance * rsqrtf(variance);
      } else {
        value = kind == Aggregation::max ? summary.most[c] : summary.least[c];
      }
    }
    return result;
  }

  RunSummary summary = {};

 private:
  // The variance is Welford's, which stays accurate where it is far below the squared mean.
  __device__ void add_row(const Floats& row) {
    const float share = 1 / ++count_;
    for (int c = 0; c < 8; ++c) {
      const float x = row.value[c], distance = x - mean_[c];
      summary.sum[c] += x;
      if (only_sums) continue;
      mean_[c] = fmaf(distance, share, mean_[c]);
      summary.squares[c] = fmaf(distance, x - mean_[c], summary.squares[c]);
      summary.least[c] = fminf(summary.least[c], x);
      summary.most[c] = fmaxf(summary.most[c], x);
    }
  }

  const MessageArgs& args_;
  int vector_;
  float count_ = 0, mean_[8] = {};
};

template <bool half>
__device__ void summarise(const MessageArgs& args) {
  const int vectors = vectors_in_row(args.input);
  for (const int64_t item : each(args.groups.runs * vectors)) {
    const int64_t run = item / vectors;
    if (!args.groups.run_is_in_one_group[run]) continue;
    Summariser<half, false> summariser(args, item % vectors);
    summariser.add_edges(run * message_run_length, (run + 1) * message_run_length);
    args.summaries[item] = summariser.summary;
  }
}

template <bool half, bool only_sums>
__device__ void combine(const MessageArgs& args) {
  const int vectors = vectors_in_row(args.input);
  RangeCheck check;
  for (const int64_t item : each(args.groups.count * vectors)) {
    const int64_t group = item / vectors, limit = args.groups.starts[group + 1];
    const int vector = item - group * vectors;
    Summariser<half, only_sums> summariser(args, vector);
    for (int64_t first = args.groups.starts[group]; first < limit;) {
      const int64_t run = uint64_t(first) / message_run_length;
      const int64_t next = min(limit, (run + 1) * message_run_length);
      if (next - first == message_run_length) {
        summariser.add_run(args.summaries[run * vectors + vector]);
      } else {
        summariser.add_edges(first, next);
      }
      first = next;
    }
#pragma unroll 1
    for (int i = 0; i < args.kind_count; ++i) {
      store(args.output, group, i * vectors + vector, summariser.result(args.kinds[i]), check);
    }
  }
  check.report(args.mailbox);
}

}  // namespace

// A key holds a group and an edge. The sort is stable, so only the group's digits need a pass.
GRID_KERNEL(256, 2) group_edges(const GroupEdgesArgs args) {
  Grid grid(args.grid);
  Sortable s = args.sortable;
  const EdgeGroups& groups = args.groups;
  for (const int64_t edge : each(s.count / 2)) {
    s.keys[2 * edge] = pack(2 * uint32_t(args.targets[edge]), edge);
    s.keys[2 * edge + 1] = pack(2 * uint32_t(args.sources[edge]) + 1, edge);
  }
  grid.sync();
  for (int shift = 0; (groups.count - 1) >> shift; shift += 8) {
    sort_by_digit<sorting_warps>(s, grid, 32 + shift);
    s = {s.spare_keys, s.keys, nullptr, nullptr, s.bins, s.count};
  }
  for (const int64_t i : each(s.count)) groups.edges[i] = low_half(s.keys[i]);
  for (const int64_t group : each(groups.count + 1)) {
    groups.starts[group] = count_below(s.keys, s.count, pack(group, 0));
  }
  for (const int64_t run : each(groups.runs)) {
    const uint64_t* keys = s.keys + run * message_run_length;
    groups.run_is_in_one_group[run] = high_half(keys[0]) == high_half(keys[message_run_length - 1]);
  }
}

KERNEL(256, 2) summarise_runs(const __grid_constant__ MessageArgs args) {
  args.input.half ? summarise<true>(args) : summarise<false>(args);
}

// This is combine_messages for sums and means alone, which need fewer registers.
KERNEL(256, 4) sum_messages(const __grid_constant__ MessageArgs args) {
  args.input.half ? combine<true, true>(args) : combine<false, true>(args);
}

KERNEL(256, 2) combine_messages(const __grid_constant__ MessageArgs args) {
  args.input.half ? combine<true, false>(args) : combine<false, false>(args);
}
