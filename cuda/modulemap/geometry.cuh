// The values on which a module map cuts. gocore/modulemap/geometry.go has the same arithmetic, step
// for step, so that both devices get the same bits.
#pragma once

#include "core/kernel.cuh"

inline namespace go {

// A hit with its cylindrical coordinates. In acorn's convention, eta is negated.
struct alignas(16) PlacedHit {
  float x;
  float y;
  float z;
  float r;
  float phi;
  float eta;
  int32_t index;   // in the event
  int32_t module;  // among the map's modules
};

// The hits that lie on a map's modules, sorted by module and then by phi.
struct PlacedHits {
  PlacedHit* hits;
  float* phi;              // of the same hits, side by side for searching
  int32_t* module_starts;  // where each module's hits begin, and where the last one's end
};

// The allowed z0, dphi, phiSlope and deta of two hits.
struct alignas(16) PairRanges {
  float low[4];
  float high[4];
};

// The allowed diff_dzdr and diff_dydx of three hits.
struct alignas(16) BendRanges {
  float low[2];
  float high[2];
};

}  // namespace go

constexpr double half_turn = 3.141592653589793;

// 1 + u/3 + u²/5 + ..., to twenty terms.
__device__ inline double odd_series(double u) {
  double total = 0;
#pragma unroll
  for (int k = 39; k > 0; k -= 2) total = total * u + 1.0 / k;
  return total;
}

// atan2(y, x), by halving the angle twice.
__device__ inline double azimuth_of(double x, double y, double r) {
  const double half = fabs(y) / (r + fabs(x));
  const double quarter = half / (1 + sqrt(1 + half * half));
  double angle = 4 * (quarter * odd_series(-(quarter * quarter)));
  if (x < 0) angle = half_turn - angle;
  return y < 0 ? -angle : angle;
}

// asinh(z / r), as the logarithm of a mantissa in [1, 2) and an exponent.
__device__ inline double pseudorapidity_of(double z, double r) {
  int exponent;
  const double mantissa = 2 * frexp((fabs(z) + sqrt(r * r + z * z)) / r, &exponent);
  const double t = (mantissa - 1) / (mantissa + 1);
  const double eta = (exponent - 1) * 0.6931471805599453 + 2 * (t * odd_series(t * t));
  return z < 0 ? -eta : eta;
}

// A quotient with a zero divisor is 0.
__device__ inline float ratio_or_zero(float top, float bottom) {
  return bottom == 0 ? 0 : top / bottom;
}

// z0, dphi, phiSlope and deta.
struct alignas(16) PairValues {
  float values[4];
};

__device__ inline PairValues pair_values(const PlacedHit& a, const PlacedHit& b) {
  constexpr float pi = half_turn;
  const float dr = b.r - a.r, turn = b.phi - a.phi;
  const float dphi = turn > pi ? turn - 2 * pi : turn < -pi ? turn + 2 * pi : turn;
  const float z0 = dr == 0 ? 0 : a.z - a.r * (b.z - a.z) / dr;
  return {{z0, dphi, ratio_or_zero(dphi, dr), b.eta - a.eta}};
}

// Both take their arguments by value, which makes them wide loads. NaN is never within a range.
__device__ inline bool is_within(PairValues pair, PairRanges ranges) {
  bool within = true;
#pragma unroll
  for (int i = 0; i < 4; ++i)
    within &= (ranges.low[i] <= pair.values[i]) & (pair.values[i] <= ranges.high[i]);
  return within;
}

__device__ inline bool is_within(float diff_dzdr, float diff_dydx, BendRanges ranges) {
  return (ranges.low[0] <= diff_dzdr) & (diff_dzdr <= ranges.high[0]) &
         (ranges.low[1] <= diff_dydx) & (diff_dydx <= ranges.high[1]);
}
