// Keeps the tracks that a mask marks.
#include "core/grid.cuh"

inline namespace go {

struct SelectArgs {
  GridLink grid;
  const int32_t* offsets;
  const uint8_t* mask;
  int32_t track_count;
  int32_t entry_count;
  const int32_t* labels;
  int32_t hit_count;

  int32_t* kept_offsets;
  int32_t* kept_entries;  // their positions among all entries
  int32_t* numbers;       // of each track among the kept ones, or none
  int32_t* kept_labels;
};

struct SelectReport {
  int32_t tracks;
  int32_t entries;
};

}  // namespace go

GRID_KERNEL(1024, 1) select_tracks(const SelectArgs args) {
  Grid grid(args.grid);
  bool valid = args.offsets[0] == 0 && args.offsets[args.track_count] == args.entry_count;
  for (const int64_t track : each(args.track_count))
    valid &= args.offsets[track] <= args.offsets[track + 1];
  if (grid.vote(!valid)) return grid.report(Outcome::bad_input);

  // One scan counts both the tracks and their entries.
  const auto size = [&](int64_t track) {
    return args.mask[track] ? pack(1, args.offsets[track + 1] - args.offsets[track]) : 0;
  };
  const uint64_t total = grid.scan(args.track_count, size, [&](int64_t track, uint64_t before) {
    args.numbers[track] = args.mask[track] ? int32_t(high_half(before)) : none;
    if (args.mask[track]) args.kept_offsets[high_half(before)] = low_half(before);
  });
  if (thread_rank() == 0) args.kept_offsets[high_half(total)] = low_half(total);
  grid.sync();
  for (const int32_t entry : each(args.entry_count)) {
    const int64_t track = count_below(args.offsets, args.track_count, entry + 1) - 1;
    if (args.mask[track])
      args.kept_entries[args.kept_offsets[args.numbers[track]] + entry - args.offsets[track]] =
          entry;
  }
  for (const int64_t hit : each(args.hit_count)) {
    const uint32_t track = args.labels[hit];
    args.kept_labels[hit] = track < args.track_count ? args.numbers[track] : none;
  }
  grid.report(SelectReport{int32_t(high_half(total)), int32_t(low_half(total))});
}
