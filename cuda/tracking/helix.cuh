// A helix around an axis along z. It mirrors gocore/trackfit/helix.go, which explains the formulas.
#pragma once

#include "core/kernel.cuh"

constexpr double pi = 3.14159265358979323846;

struct Vector {
  double x, y, z;
};

struct Helix {
  Vector start;
  double cos_phi, sin_phi;
  double curvature;  // positive if it turns left
  double slope;      // dz / d(transverse arc)
};

// The place on a helix's circle that is nearest to a point.
struct Approach {
  double arc;
  double offset;  // of the point, to the left
  double cos_phi, sin_phi;
};

__device__ inline Approach approach(const Helix& h, const Vector& point) {
  const double dx = point.x - h.start.x, dy = point.y - h.start.y;
  const double ahead = dx * h.cos_phi + dy * h.sin_phi, left = dy * h.cos_phi - dx * h.sin_phi;
  const double sine = h.curvature * ahead, cosine = 1 - h.curvature * left;
  const double norm = sqrt(sine * sine + cosine * cosine);
  return {h.curvature == 0 ? ahead : atan2(sine, cosine) / h.curvature,
          (2 * left - h.curvature * (ahead * ahead + left * left)) / (1 + norm),
          (h.cos_phi * cosine - h.sin_phi * sine) / norm,
          (h.sin_phi * cosine + h.cos_phi * sine) / norm};
}

__device__ inline double squared_distance_across(const Vector& a, const Vector& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

// The circle that starts at a, and passes b and then c.
__device__ inline Helix circle_through(const Vector& a, const Vector& b, const Vector& c) {
  const double to_b = squared_distance_across(a, b), to_c = squared_distance_across(a, c);
  const double bx = b.x - a.x, by = b.y - a.y, cx = c.x - a.x, cy = c.y - a.y;
  const double tx = bx * to_c - cx * to_b, ty = by * to_c - cy * to_b;
  const double norm = sqrt(tx * tx + ty * ty);
  return {a, tx / norm, ty / norm, 2 * (bx * cy - by * cx) / norm, 0};
}
