// A helix fit with a thread for each track. It mirrors gocore/trackfit, which explains the method.
#include "core/grid.cuh"
#include "tracking/helix.cuh"

inline namespace go {

// A value for each hit, or the same for all if the array is null.
struct ByHit {
  Reals values;
  double all;
};

// A hit on a track, and how far along the track it lies.
struct Station {
  double arc;
  int32_t hit;
};

struct FitArgs {
  GridLink grid;
  const int32_t* offsets;
  Integers entries;
  int32_t track_count;
  int32_t entry_count;

  Reals x;
  Reals y;
  Reals z;
  ByHit across;
  ByHit along;
  const uint8_t* endcap;  // or null
  int32_t hit_count;
  double barrel_end;
  double field;
  double material;

  Station* stations;     // by entry
  float* parameters[7];  // pt, eta, phi, d0, z0, charge and chi2
  int32_t* ndf;
  bool* valid;
};

}  // namespace go

namespace {

// A thread sorts its track's hits by insertion, so the CPU is faster on longer ones.
constexpr int max_track_length = 1024;
constexpr double gev_per_tesla_mm = 0.299792458e-3;
constexpr double pion_mass = 0.13957;

// A track's departures from the reference helix, and last the constant 1.
enum Term { offset, angle, height, tilt, bend, unit, terms };

struct Linear {
  double of[terms];
};

// The chi2 of the hits so far, as a quadratic form in the departures.
struct Misfit {
  Linear rows[terms];

  __device__ void add_square(const Linear& f, double weight) {
#pragma unroll
    for (int i = 0; i < terms; ++i) {
#pragma unroll
      for (int j = 0; j < terms; ++j) rows[i].of[j] += weight * f.of[i] * f.of[j];
    }
  }

  // Lets the track kink along a direction, by whatever amount fits best at that variance.
  __device__ void allow_kink(const Linear& direction, double variance) {
    Linear pull{};
    double stiffness = 0;
#pragma unroll
    for (int i = 0; i < terms; ++i) {
#pragma unroll
      for (int j = angle; j <= bend; ++j) pull.of[i] += rows[i].of[j] * direction.of[j];
      stiffness += pull.of[i] * direction.of[i];
    }
    add_square(pull, -variance / (1 + variance * stiffness));
  }

  // Rewrites the form in terms of the departures that far back along the helix.
  __device__ void step_back(const Helix& h, double arc) {
    const double half = h.curvature * arc / 2, sinc = half == 0 ? 1 : sin(half) / half;
    const double sine = arc * sinc * cos(half), versine = arc * arc * sinc * sinc / 2;
    const double k = h.curvature, cosine = 1 - k * k * versine, lag = k == 0 ? 0 : (arc - sine) / k;
    const auto carry = [&](const Linear& f) {
      const double rise = f.of[height] * h.slope;
      return Linear{{f.of[offset] * cosine - f.of[angle] * k * k * sine - rise * k * sine,
                     f.of[offset] * sine + f.of[angle] * cosine - rise * k * versine, f.of[height],
                     f.of[height] * arc + f.of[tilt],
                     f.of[offset] * versine + f.of[angle] * sine - rise * lag + f.of[bend],
                     f.of[unit]}};
    };
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      Misfit turned;
#pragma unroll
      for (int i = 0; i < terms; ++i) {
        const Linear row = carry(rows[i]);
#pragma unroll
        for (int j = 0; j < terms; ++j) turned.rows[j].of[i] = row.of[j];
      }
      *this = turned;
    }
  }

  // Returns the best departures, with the least chi2 in the place of the constant.
  __device__ Linear solve() {
    Linear eliminated[unit], best{};
#pragma unroll
    for (int i = 0; i < unit; ++i) {
      eliminated[i] = rows[i];
      add_square(eliminated[i], eliminated[i].of[i] > 0 ? -1 / eliminated[i].of[i] : NAN);
    }
    best.of[unit] = 1;
#pragma unroll
    for (int i = unit - 1; i >= 0; --i) {
#pragma unroll
      for (int j = i + 1; j < terms; ++j) best.of[i] -= eliminated[i].of[j] * best.of[j];
      best.of[i] /= eliminated[i].of[i];
    }
    best.of[unit] = rows[unit].of[unit];
    return best;
  }
};

__device__ double at(const ByHit& value, int32_t hit) {
  return value.values.data ? at(value.values, hit) : value.all;
}

struct Fitter {
  const FitArgs& args;
  Station* stations;
  int32_t count;

  __device__ Vector point(int32_t i) const {
    const int32_t hit = stations[i].hit;
    return {at(args.x, hit), at(args.y, hit), at(args.z, hit)};
  }

  template <class Score>
  __device__ Vector best_point(Score score) const {
    Vector best = point(0);
    double highest = score(best);
    for (int32_t i = 1; i < count; ++i) {
      const Vector other = point(i);
      if (const double own = score(other); own > highest) best = other, highest = own;
    }
    return best;
  }

  // Lays a helix through three hits that are far apart, and orders the hits along it, inside out.
  __device__ Helix reference() const {
    const Vector a = best_point([&](const Vector& p) { return -squared_distance_across(p, {}); });
    const Vector c = best_point([&](const Vector& p) { return squared_distance_across(p, a); });
    const Vector b = best_point([&](const Vector& p) {
      return squared_distance_across(p, a) * squared_distance_across(p, c);
    });
    Helix h = circle_through(a, b, c);
    double before = 0;
    for (int32_t i = 0; i < count; ++i) {
      Station next{approach(h, point(i)).arc, stations[i].hit};
      const double turns = rint((before - next.arc) * h.curvature / (2 * pi));
      before = next.arc += turns == 0 ? 0 : turns * 2 * pi / h.curvature;
      int32_t place = i;
      for (; place > 0 && stations[place - 1].arc > next.arc; --place)
        stations[place] = stations[place - 1];
      stations[place] = next;
    }
    const Vector first = point(0), last = point(count - 1);
    const double length = stations[count - 1].arc - stations[0].arc;
    const double z_weight = fabs(length * h.curvature) > pi;
    const auto remoteness = [&](const Vector& p) {
      return squared_distance_across(p, {}) + z_weight * p.z * p.z;
    };
    h.slope = (last.z - first.z) / length, h.start.z = first.z - h.slope * stations[0].arc;
    if (remoteness(last) >= remoteness(first)) return h;
    for (int32_t i = 0, j = count - 1; i <= j; ++i, --j) {
      const Station inner = stations[j], outer = stations[i];
      stations[i] = {-inner.arc, inner.hit}, stations[j] = {-outer.arc, outer.hit};
    }
    return {h.start, -h.cos_phi, -h.sin_phi, -h.curvature, -h.slope};
  }

  // Adds a hit's measurement, and first the scattering by which the track leaves its layer.
  __device__ void add_hit(Misfit& misfit, const Helix& h, int32_t i, double scattering) const {
    const Vector p = point(i);
    const int32_t hit = stations[i].hit;
    const Approach near = approach(h, p);
    const double r = sqrt(p.x * p.x + p.y * p.y);
    const double outward = r > 0 ? (p.x * near.cos_phi + p.y * near.sin_phi) / r : 1;
    const double sideways = r > 0 ? (p.x * near.sin_phi - p.y * near.cos_phi) / r : 0;
    const bool on_disc = args.endcap ? args.endcap[hit] : fabs(p.z) > args.barrel_end;

    const double secant2 = 1 + h.slope * h.slope;
    const double variance =
        scattering / fmax(fabs(on_disc ? h.slope : outward) / sqrt(secant2), 0.1);
    misfit.allow_kink({{0, 1, 0, 0, 0, 0}}, variance * secant2);
    misfit.allow_kink({{0, 0, 0, secant2, h.curvature * h.slope, 0}}, variance);

    const double across = at(args.across, hit), along = at(args.along, hit);
    const double u1 = across * outward, z1 = -across * h.slope * sideways;
    const double u2 = on_disc ? -along * sideways : 0,
                 z2 = on_disc ? -along * h.slope * outward : along;
    const double least = across * across / 100;
    const double uu = u1 * u1 + u2 * u2 + least, uz = u1 * z1 + u2 * z2,
                 zz = z1 * z1 + z2 * z2 + least;
    const double rise = p.z - h.start.z - h.slope * stations[i].arc, shared = uz / uu;
    misfit.add_square({{1, 0, 0, 0, 0, -near.offset}}, 1 / uu);
    misfit.add_square({{-shared, 0, 1, 0, 0, shared * near.offset - rise}}, 1 / (zz - shared * uz));
  }

  // The variance of the angle by which one layer scatters the track, if it is crossed squarely.
  __device__ double scattering(const Helix& h) const {
    const double inverse_p =
        fabs(h.curvature / (gev_per_tesla_mm * args.field)) / sqrt(1 + h.slope * h.slope);
    const double angle = 0.0136 * inverse_p * (1 + 0.038 * log(fmax(args.material, 1e-5)));
    return angle * angle * (1 + pion_mass * pion_mass * inverse_p * inverse_p) * args.material;
  }

  __device__ bool fit(int64_t track) const {
    const Helix h = reference();
    const double per_layer = scattering(h);
    Misfit misfit{};
    for (int32_t i = count - 1; i >= 0; --i) {
      add_hit(misfit, h, i, i > 0 ? per_layer : 0);
      if (i > 0) misfit.step_back(h, stations[i].arc - stations[i - 1].arc);
    }
    const Linear best = misfit.solve();

    const Vector inner = point(0), outer = point(count - 1);
    const Approach near = approach(h, inner);
    const double shift = best.of[offset] - near.offset,
                 phi = atan2(near.sin_phi, near.cos_phi) + best.of[angle];
    Helix fitted{{inner.x - shift * near.sin_phi, inner.y + shift * near.cos_phi,
                  h.start.z + h.slope * stations[0].arc + best.of[height]},
                 cos(phi),
                 sin(phi),
                 h.curvature + best.of[bend],
                 h.slope + best.of[tilt]};
    const double length = stations[count - 1].arc - stations[0].arc;
    if (fabs(fitted.curvature) * length * length / 8 <
        0x1p-23 * sqrt(squared_distance_across(outer, {})))
      fitted.curvature = 0;
    const Approach perigee = approach(fitted, {});
    const double turning = fitted.curvature * args.field;
    const double values[] = {gev_per_tesla_mm * fabs(args.field / fitted.curvature),
                             asinh(fitted.slope),
                             atan2(perigee.sin_phi, perigee.cos_phi),
                             -perigee.offset,
                             fitted.start.z + fitted.slope * perigee.arc,
                             double((turning < 0) - (turning > 0)),
                             fmax(best.of[unit], 0.0)};
    if (!isfinite(values[1] + values[2] + values[3] + values[4] + best.of[unit])) return false;
    for (int i = 0; i < 7; ++i) args.parameters[i][track] = values[i];
    return true;
  }
};

__device__ bool is_usable(const FitArgs& args, int64_t hit) {
  const auto is_resolution = [](double value) { return value > 0 && isfinite(value); };
  return uint64_t(hit) < args.hit_count &&
         isfinite(at(args.x, hit) + at(args.y, hit) + at(args.z, hit)) &&
         is_resolution(at(args.across, hit)) && is_resolution(at(args.along, hit));
}

}  // namespace

// Input that is bad or unusual is handed back, for the CPU to refuse or to fit.
GRID_KERNEL(64, 4) fit_tracks(const __grid_constant__ FitArgs args) {
  Grid grid(args.grid);
  bool usual = args.offsets[0] == 0 && args.offsets[args.track_count] == args.entry_count;
  for (const int64_t track : each(args.track_count))
    usual &= uint64_t(int64_t{args.offsets[track + 1]} - args.offsets[track]) <= max_track_length;
  for (const int64_t entry : each(args.entry_count))
    usual &= is_usable(args, at(args.entries, entry));
  if (grid.vote(!usual)) return grid.report(Outcome::over_budget);

  // A warp is as slow as its slowest track, so a few tracks are spread over many warps.
  const int64_t spacing = max(thread_count() / (args.track_count + 1), int64_t{1});
  if (thread_rank() % spacing != 0) return;
  const Strided tracks{thread_rank() / spacing, args.track_count,
                       (thread_count() - 1) / spacing + 1};
  for (const int64_t track : tracks) {
    const int32_t first = args.offsets[track], count = args.offsets[track + 1] - first;
    // Only a thread's own memory stays in the nearest cache when it is written.
    constexpr int32_t usual_length = 48;
    Station own[usual_length];
    Station* stations = count <= usual_length ? own : args.stations + first;
    for (int32_t i = 0; i < count; ++i) stations[i].hit = at(args.entries, first + i);
    args.ndf[track] = max(2 * count - 5, 1);
    if ((args.valid[track] = count >= 3 && Fitter{args, stations, count}.fit(track))) continue;
    for (int i = 0; i < 7; ++i) args.parameters[i][track] = i < 6 ? NAN : INFINITY;
  }
}
