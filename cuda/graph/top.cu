// The highest values of a result. The Go side is gocore/graph/top.go.
#include "ops/sort.cuh"

inline namespace go {

struct TopArgs {
  GridLink grid;
  Reals values;
  Sortable sortable;  // room for all values
  int32_t count;
  int32_t* positions;
};

struct TopSize {
  int64_t value;
};

}  // namespace go

// If every block holds a value of at least some bar, the top few cannot lie below it. So only the
// values from the lowest of the blocks' maxima on are sorted, unless more than that many are
// wanted.
GRID_KERNEL(256, 4) find_top(const TopArgs args) {
  Grid grid(args.grid);
  // Keys grow with the values, and are 0 for those that are left out.
  const auto key_of = [&](int64_t i) -> uint64_t {
    const double value = at(args.values, i);
    return value >= 0 && value < INFINITY ? ordered_bits(value) : 0;
  };
  uint64_t highest = 0;
  for (const int64_t i : each(args.sortable.count)) highest = max(highest, key_of(i));
  const uint64_t in_every_block = ~grid.reduce(~block_reduce(highest, Larger{}), Larger{});
  const uint64_t bar = max(args.count <= gridDim.x ? in_every_block : 0, uint64_t{1});

  Sortable passed = args.sortable;
  const auto passes = [&](int64_t i) { return key_of(i) >= bar; };
  passed.count = grid.scan(args.sortable.count, passes, [&](int64_t i, uint64_t place) {
    if (passes(i)) passed.keys[place] = ~key_of(i), passed.values[place] = i;
  });
  const double* positions = sort<8>(passed, grid).values;
  const int64_t found = min(passed.count, int64_t{args.count});
  for (const int64_t i : each(found)) args.positions[i] = positions[i];
  grid.report(TopSize{found});
}
