// Sorts an event's hits onto the modules of a map. The CPU form is gocore/modulemap/hits.go.
#include "modulemap/geometry.cuh"
#include "ops/sort.cuh"

inline namespace go {

struct PlaceHitsArgs {
  GridLink grid;
  const float* x;
  const float* y;
  const float* z;
  Integers modules;
  const int64_t* module_ids;  // the map's, ascending
  int32_t module_count;
  float convention_sign;  // -1 in acorn's convention, and otherwise 1
  Sortable sortable;      // Its values are the indices of hits.
  PlacedHits placed;
};

struct PlacedCount {
  int64_t hits;
};

}  // namespace go

namespace {

constexpr int placing_warps = 8;

// A module that the map lacks gets the number after the last, so that its hits sort to the end.
__device__ int32_t module_number(const PlaceHitsArgs& args, int64_t id) {
  const int64_t number = count_below(args.module_ids, args.module_count, id);
  return number < args.module_count && args.module_ids[number] == id ? number : args.module_count;
}

}  // namespace

GRID_KERNEL(256, 4) place_hits(const __grid_constant__ PlaceHitsArgs args) {
  Grid grid(args.grid);
  bool is_bad = false;
  for (const int64_t hit : each(args.sortable.count)) {
    const double x = args.x[hit], y = args.y[hit], r = sqrt(x * x + y * y);
    is_bad |= !(r > 0 && r < INFINITY && fabsf(args.z[hit]) < INFINITY);
    const float phi = azimuth_of(x, y, r);
    args.sortable.keys[hit] = pack(module_number(args, at(args.modules, hit)), ordered_bits(phi));
    args.sortable.values[hit] = hit;
  }
  if (grid.vote(is_bad)) return grid.report(Outcome::bad_input);
  const Sortable sorted = sort<placing_warps>(args.sortable, grid);

  for (const int64_t i : each(sorted.count)) {
    const int32_t hit = sorted.values[i], module = high_half(sorted.keys[i]);
    const float x = args.x[hit], y = args.y[hit], z = args.z[hit];
    const double r = sqrt(double{x} * x + double{y} * y);
    const float phi = azimuth_of(x, y, r), eta = pseudorapidity_of(z, r);
    args.placed.hits[i] = {x, y, z, float(r), phi, args.convention_sign * eta, hit, module};
    args.placed.phi[i] = phi;
  }
  const auto start_of = [&](int32_t module) {
    return count_below(sorted.keys, sorted.count, pack(module, 0));
  };
  for (const int64_t module : each(args.module_count + int64_t{1}))
    args.placed.module_starts[module] = start_of(module);
  if (thread_rank() == 0) grid.report(PlacedCount{start_of(args.module_count)});
}
