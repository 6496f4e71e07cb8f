// What goes into a network and what comes out: features, edges, scores and points. The CPU's forms
// are in gocore/network/features.go and run_cpu.go.
#include "network/matrix.cuh"

inline namespace go {

enum class EdgeFeature : int32_t { dr, dphi, dz, deta, phislope, rphislope };

struct ScaledColumn {
  Reals values;
  double scale;
};

struct HitFeatureArgs {
  const ScaledColumn* columns;
  int32_t column_count;
  bool nan_is_zero;
  Reals region;  // if present, hits in the strip end caps repeat their first four features
  int64_t hits;
  NetworkMatrix output;
  Mailbox* mailbox;
};

struct NetworkEdgesArgs {
  Integers given_sources;
  Integers given_targets;
  int64_t edges;
  int64_t hits;
  bool both_ways;  // whether the reversed edges follow the given ones
  int32_t* sources;
  int32_t* targets;
  Mailbox* mailbox;
};

struct EdgeFeatureArgs {
  ScaledColumn columns[4];  // r, phi, z and eta, as far as they are needed
  EdgeFeature features[8];
  int32_t feature_count;
  const int32_t* sources;
  const int32_t* targets;
  int64_t edges;
  NetworkMatrix output;
  Mailbox* mailbox;
};

struct NetworkResultArgs {
  NetworkMatrix input;
  int64_t count;   // of scores or of points
  int32_t width;   // of a point
  bool both_ways;  // whether a score comes from the mean of two logits
  float* output;
};

}  // namespace go

namespace {

using namespace network;

// Features are computed in the precision of their columns. One operation in float64 that is then
// rounded to float32 gives the same bits as that operation in float32.
__device__ double rounded(double value, bool wide) {
  return wide ? value : float(value);
}

__device__ double scaled(const ScaledColumn& column, int64_t hit) {
  if (column.values.wide) return at(column.values, hit) / column.scale;
  return float(at(column.values, hit)) / float(column.scale);
}

// The change of phi wraps as if phi had been divided by pi, whatever its scale was.
__device__ double wrapped(double change, bool wide) {
  const double pi = rounded(3.141592653589793, wide), angle = rounded(change * pi, wide);
  const double turn = fabs(angle) > pi ? copysign(2 * pi, angle) : 0;
  return rounded(rounded(angle - turn, wide) / pi, wide);
}

struct EdgeGeometry {
  double dr, dphi, dz, deta, phislope, rphislope;

  __device__ EdgeGeometry(const ScaledColumn (&columns)[4], int32_t source, int32_t target) {
    double from[4] = {}, to[4] = {};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (!columns[i].values.data) continue;
      from[i] = scaled(columns[i], source), to[i] = scaled(columns[i], target);
    }
    const bool wide_r = columns[0].values.wide, wide_phi = columns[1].values.wide;
    dr = rounded(to[0] - from[0], wide_r);
    dphi = wrapped(rounded(to[1] - from[1], wide_phi), wide_phi);
    dz = to[2] - from[2], deta = to[3] - from[3];
    const double slope = rounded(dphi / dr, wide_r || wide_phi);
    phislope = slope != slope ? 0 : fmin(fmax(slope, -100.0), 100.0);
    rphislope = phislope * (rounded(from[0] + to[0], wide_r) / 2);
  }

  __device__ float operator[](EdgeFeature feature) const {
    return feature == EdgeFeature::dr         ? dr
           : feature == EdgeFeature::dphi     ? dphi
           : feature == EdgeFeature::dz       ? dz
           : feature == EdgeFeature::deta     ? deta
           : feature == EdgeFeature::phislope ? phislope
                                              : rphislope;
  }
};

}  // namespace

KERNEL(256, 4) make_hit_features(const HitFeatureArgs args) {
  const int vectors = vectors_in_row(args.output);
  RangeCheck check;
  for (const int64_t item : each(args.hits * vectors)) {
    const int64_t hit = item / vectors;
    const int vector = item % vectors;
    const double region = args.region.data ? at(args.region, hit) : 0;
    Floats features = {};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int feature = 8 * vector + i;
      if (feature >= args.column_count) break;
      const float value =
          scaled(args.columns[region == 2 || region == 6 ? feature % 4 : feature], hit);
      features.value[i] = args.nan_is_zero && value != value ? 0 : value;
    }
    store(args.output, hit, vector, features, check);
  }
  check.report(args.mailbox);
}

// A bad edge is reported and replaced by a loop at hit 0, so the later kernels need not wait for
// it.
KERNEL(256, 4) list_network_edges(const NetworkEdgesArgs args) {
  RangeCheck check;
  for (const int64_t edge : each(args.edges)) {
    uint64_t source = at(args.given_sources, edge), target = at(args.given_targets, edge);
    const bool is_valid = source < uint64_t(args.hits) && target < uint64_t(args.hits);
    check.require(is_valid);
    if (!is_valid) source = target = 0;
    args.sources[edge] = source, args.targets[edge] = target;
    if (!args.both_ways) continue;
    args.sources[args.edges + edge] = target, args.targets[args.edges + edge] = source;
  }
  check.report(args.mailbox);
}

KERNEL(256, 3) make_edge_features(const __grid_constant__ EdgeFeatureArgs args) {
  RangeCheck check;
  for (const int64_t edge : each(args.edges)) {
    const EdgeGeometry geometry(args.columns, args.sources[edge], args.targets[edge]);
    Floats features;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      features.value[i] = i < args.feature_count ? geometry[args.features[i]] : 0;
    }
    store(args.output, edge, 0, features, check);
    for (int vector = 1; vector < group_columns / 8; ++vector) {
      store(args.output, edge, vector, {}, check);
    }
  }
  check.report(args.mailbox);
}

KERNEL(256, 4) write_scores(const NetworkResultArgs args) {
  for (const int64_t edge : each(args.count)) {
    float logit = load(args.input, edge, 0).value[0];
    if (args.both_ways) logit = logit / 2 + load(args.input, args.count + edge, 0).value[0] / 2;
    args.output[edge] = 1 / (1 + expf(-logit));
  }
}

// Scales each row to length 1. The padding of the last layer holds zeros.
KERNEL(256, 4) write_points(const NetworkResultArgs args) {
  for (const int64_t hit : each(args.count)) {
    double squares = 0;
    for (int first = 0; first < args.width; first += 8) {
      for (const float x : load(args.input, hit, first / 8).value) squares += double(x) * x;
    }
    const double factor = 1 / fmax(sqrt(squares), 1e-12);
    for (int first = 0; first < args.width; first += 8) {
      const Floats values = load(args.input, hit, first / 8);
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        if (first + i >= args.width) break;
        args.output[hit * args.width + first + i] = values.value[i] * factor;
      }
    }
  }
}
